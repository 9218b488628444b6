/* From pixels to VP8's samples: BT.601 in the video range, with chroma of half the size. */
#pragma once

#include "core/image.h"
#include "gpu/webp/costs.cuh"

namespace vp8
{

/* A macroblock's class is how busy its luma is, in quarters of an octave of variance. */
constexpr int CLASSES_PER_OCTAVE = 4, CLASSES = 40;
constexpr int HIDDEN = CLASSES; /* in place of a class: it is wholly transparent */

struct alignas(16) Samples {
    uint8_t at[16]; /* of a 4x4 block, by rows */
};

struct Source {
    Samples blocks[Y2];
};

/* Weighted by alpha. */
struct ColorSum {
    int red, green, blue, weight;
};

struct Rgba {
    int red, green, blue, alpha;
};

/* The last row and column fill the macroblocks that reach past them. */
FV_FORMULA Rgba read_pixel(const FvImage &image, int x, int y)
{
    const uint8_t *at = (const uint8_t *)image.data + FV_MIN(y, image.height - 1) * image.y_stride +
                        FV_MIN(x, image.width - 1) * image.x_stride;
    ptrdiff_t step = image.channels > 2;
    return {at[0], at[step], at[2 * step], image.channels % 2 ? 255 : at[image.channels - 1]};
}

FV_FORMULA ColorSum visible_colors(const FvImage &image, int left, int top)
{
    ColorSum sum = {};
    for (int i = 0; i < 16; i++) {
        Rgba pixel = read_pixel(image, left + i % 4, top + i / 4);
        sum = {sum.red + pixel.alpha * pixel.red, sum.green + pixel.alpha * pixel.green,
               sum.blue + pixel.alpha * pixel.blue, sum.weight + pixel.alpha};
    }
    return sum;
}

FV_FORMULA Rgba mean_color(ColorSum sum, int scale)
{
    int weight = FV_MAX(sum.weight, 1);
    return {(scale * sum.red + weight / 2) / weight, (scale * sum.green + weight / 2) / weight,
            (scale * sum.blue + weight / 2) / weight, 1};
}

/* Converts the 4x4 pixels of one luma block. Transparent ones become `filling`, which is cheap to
 * code and gives nothing of them away. */
FV_FORMULA Samples convert_block(Source &source, int block, const FvImage &image, int left, int top,
                                 Rgba filling)
{
    Samples luma;
    VP8_UNROLL
    for (int quad = 0; quad < 4; quad++) {
        ColorSum sum = {};
        VP8_UNROLL
        for (int i = 0; i < 4; i++) {
            int x = quad % 2 * 2 + i % 2, y = quad / 2 * 2 + i / 2;
            Rgba c = read_pixel(image, left + x, top + y);
            c = c.alpha ? c : filling;
            luma.at[4 * y + x] =
                (uint8_t)((16829 * c.red + 33039 * c.green + 6416 * c.blue + (33 << 15)) >> 16);
            int weight = image.channels % 2 ? 1 : c.alpha;
            sum = {sum.red + weight * c.red, sum.green + weight * c.green,
                   sum.blue + weight * c.blue, sum.weight + weight};
        }
        Rgba c = image.channels % 2 ? Rgba{sum.red, sum.green, sum.blue, 1} : mean_color(sum, 4);
        int u = FIRST_CHROMA + block / 8 * 2 + block % 4 / 2;
        int at = block / 4 % 2 * 8 + block % 2 * 2 + quad / 2 * 4 + quad % 2;
        source.blocks[u].at[at] =
            (uint8_t)((28784 * c.blue - 9714 * c.red - 19070 * c.green + (257 << 17)) >> 18);
        source.blocks[u + 4].at[at] =
            (uint8_t)((28784 * c.red - 24103 * c.green - 4681 * c.blue + (257 << 17)) >> 18);
    }
    return source.blocks[block] = luma;
}

constexpr int FLAT_VISIBILITY = 1 << 20;

/* How much an error shows in a block, which its own contrast masks. This is the weight that SSIM
 * gives it, 1 / (2 variance + C2), with C2 for the video range. */
FV_FORMULA int visibility(const Samples &luma)
{
    constexpr int C2 = 43;
    int sum = 0, squares = 0;
    for (int sample : luma.at) {
        sum += sample;
        squares += sample * sample;
    }
    return FLAT_VISIBILITY * C2 / ((16 * squares - sum * sum) / 128 + C2);
}

/* From the sum over a macroblock, which its flat blocks rule: they would show an edge's ringing. */
FV_FORMULA int class_of(int visibilities)
{
    int octaves = fine_log2(16 * FLAT_VISIBILITY) - fine_log2(visibilities);
    return FV_MIN(octaves * CLASSES_PER_OCTAVE / FINE_BIT, CLASSES - 1);
}

} // namespace vp8
