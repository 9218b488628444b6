#include "codec/tiff/colors.h"

#include "codec/cmyk.h"

#include <string.h>

enum { INKS = 4 };

void fv_tiff_invert(FvImage gray)
{
    if (gray.type != FV_U8 && gray.type != FV_U16)
        return;
    size_t size = fv_type_size(gray.type);
    size_t pixel_bytes = size * (size_t)gray.channels;
    uint8_t *end = (uint8_t *)gray.data + fv_image_bytes(gray);
    for (uint8_t *pixel = gray.data; pixel < end; pixel += pixel_bytes)
        for (size_t i = 0; i < size; i++)
            pixel[i] ^= UINT8_MAX;
}

bool fv_tiff_look_up(TIFF *tiff, FvImage rgb, FvImage indices, int bits)
{
    uint16_t *levels[3];
    if (!TIFFGetField(tiff, TIFFTAG_COLORMAP, &levels[0], &levels[1], &levels[2]))
        return false;
    int shift = 0; /* some old writers stored 8 bits */
    for (int i = 0; i < 1 << bits; i++)
        if ((levels[0][i] | levels[1][i] | levels[2][i]) > UINT8_MAX)
            shift = 8;

    const uint8_t *index = indices.data;
    uint8_t *pixel = rgb.data;
    for (size_t n = fv_pixel_count(rgb); n > 0; n--, index += indices.channels) {
        for (int c = 0; c < 3; c++)
            *pixel++ = (uint8_t)(levels[c][*index] >> shift);
        if (rgb.channels == 4)
            *pixel++ = index[indices.channels - 1];
    }
    return true;
}

void fv_tiff_mix_inks(FvImage rgb, FvImage inks, FvBytes profile)
{
    uint8_t *samples = inks.data;
    for (size_t i = 0; inks.type == FV_U16 && i < fv_sample_count(inks); i++) {
        uint16_t wide;
        memcpy(&wide, samples + 2 * i, sizeof wide);
        samples[i] = (uint8_t)((wide + 128) / 257);
    }
    FvCmyk cmyk = fv_cmyk_open(profile, false);
    size_t run = inks.channels == INKS ? (size_t)rgb.width : 1;
    for (size_t i = 0; i < fv_pixel_count(rgb); i += run) {
        uint8_t *pixel = (uint8_t *)rgb.data + i * (size_t)rgb.channels;
        const uint8_t *ink = samples + i * (size_t)inks.channels;
        fv_cmyk_to_rgb(&cmyk, pixel, ink, run);
        if (rgb.channels == 4)
            pixel[3] = ink[inks.channels - 1];
    }
    fv_cmyk_close(&cmyk);
}

void fv_tiff_unpack(FvImage rgb, const uint32_t *packed)
{
    uint8_t *sample = rgb.data;
    for (size_t i = 0; i < fv_pixel_count(rgb); i++)
        for (int c = 0; c < rgb.channels; c++)
            *sample++ = (uint8_t)(packed[i] >> 8 * c);
}
