#include "codec/bilevel.h"

/* With the weights of the step `gray`. */
static inline unsigned is_white(const uint8_t *pixel, int channels)
{
    return channels == 1 ? pixel[0] >> 7
                         : 2125 * pixel[0] + 7154 * pixel[1] + 721 * pixel[2] >= 255 * 5000;
}

void fv_pack_bilevel(uint8_t *bits, FvImage image, int y, bool black_is_one)
{
    const uint8_t *pixel = fv_window(image, 0, y, image.width, 1).data;
    for (int left = image.width; left > 0; left -= 8) {
        unsigned byte = 0;
        for (int i = 0; i < FV_MIN(left, 8); i++, pixel += image.x_stride)
            byte |= (is_white(pixel, image.channels) ^ black_is_one) << (7 - i);
        *bits++ = (uint8_t)byte;
    }
}
