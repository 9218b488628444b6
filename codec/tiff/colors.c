#include "codec/tiff/colors.h"

#include "codec/bytes.h"
#include "codec/color/cmyk.h"

#include <lcms2.h>
#include <math.h>
#include <string.h>

enum { INKS = 4 };

void fv_tiff_move_alpha_last(FvImage samples, int alpha)
{
    size_t size = fv_type_size(samples.type), after = (size_t)(samples.channels - 1 - alpha) * size;
    uint8_t *at = fv_channel(samples, alpha).data;
    for (size_t n = after ? fv_pixel_count(samples) : 0; n > 0; n--) {
        uint64_t sample;
        memcpy(&sample, at, size);
        memmove(at, at + size, after);
        memcpy(at + after, &sample, size);
        at += (size_t)samples.channels * size;
    }
}

void fv_tiff_invert(FvImage gray, bool are_integers)
{
    bool to_alpha = gray.alpha == FV_PREMULTIPLIED; /* then a pixel's white is its alpha */
    size_t last = (size_t)gray.channels - 1, count = fv_sample_count(gray);
    uint8_t *bytes = gray.data;
    uint16_t *words = gray.data;
    float *floats = gray.data;
    for (size_t i = 0; gray.type == FV_U8 && i < count; i += last + 1)
        bytes[i] = (uint8_t)FV_MAX((to_alpha ? bytes[i + last] : UINT8_MAX) - bytes[i], 0);
    for (size_t i = 0; gray.type == FV_U16 && i < count; i += last + 1)
        words[i] = (uint16_t)FV_MAX((to_alpha ? words[i + last] : UINT16_MAX) - words[i], 0);
    for (size_t i = 0; gray.type == FV_F32 && i < count; i += last + 1)
        floats[i] = (are_integers ? -1 : to_alpha ? floats[i + last] : 1) - floats[i];
}

void fv_tiff_unpremultiply(FvImage samples, bool is_lab)
{
    bool is_wide = samples.type == FV_U16;
    long top = is_wide ? UINT16_MAX : UINT8_MAX;
    uint8_t *bytes = samples.data;
    uint16_t *words = samples.data;
    size_t last = (size_t)samples.channels - 1;
    for (size_t i = 0; i < fv_sample_count(samples); i += last + 1) {
        long alpha = is_wide ? words[i + last] : bytes[i + last];
        for (size_t c = 0; alpha > 0 && alpha < top && c < last; c++) {
            long least = is_lab && c > 0 ? -(top + 1) / 2 : 0;
            long value = is_wide ? words[i + c] : bytes[i + c];
            value -= value > top + least ? top + 1 : 0;
            value = lround((double)(value * top) / (double)alpha);
            value = FV_CLAMP(value, least, top + least);
            if (is_wide)
                words[i + c] = (uint16_t)value;
            else
                bytes[i + c] = (uint8_t)value;
        }
    }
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

static cmsHTRANSFORM create_lab_transform(FvImage lab)
{
    cmsUInt32Number extra = EXTRA_SH(lab.channels - 3);
    cmsHPROFILE from = cmsCreateLab4Profile(NULL), to = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform = NULL;
    if (from && to)
        transform = cmsCreateTransform(from, (lab.type == FV_U8 ? TYPE_Lab_8 : TYPE_Lab_16) | extra,
                                       to, TYPE_RGB_8 | extra, INTENT_PERCEPTUAL,
                                       cmsFLAGS_COPY_ALPHA | cmsFLAGS_NOOPTIMIZE);
    if (from)
        cmsCloseProfile(from);
    if (to)
        cmsCloseProfile(to);
    return transform;
}

bool fv_tiff_convert_lab(FvImage rgb, FvImage lab, FvError *error)
{
    cmsHTRANSFORM transform = create_lab_transform(lab);
    if (!transform)
        return fv_out_of_memory(error);
    size_t size = fv_type_size(lab.type);
    uint8_t *top_bytes = (uint8_t *)lab.data + (FV_HOST_IS_BIG_ENDIAN ? 0 : size - 1);
    for (size_t i = 0; i < fv_sample_count(lab); i += (size_t)lab.channels)
        for (size_t c = 1; c < 3; c++)
            top_bytes[(i + c) * size] ^= 0x80; /* lcms2 counts from the lowest value */
    for (int y = 0; y < lab.height; y++)
        cmsDoTransform(transform, fv_window(lab, 0, y, lab.width, 1).data,
                       fv_window(rgb, 0, y, rgb.width, 1).data, (cmsUInt32Number)lab.width);
    cmsDeleteTransform(transform);
    return true;
}

void fv_tiff_unpack(FvImage rgb, const uint32_t *packed)
{
    uint8_t *sample = rgb.data;
    for (size_t i = 0; i < fv_pixel_count(rgb); i++)
        for (int c = 0; c < rgb.channels; c++)
            *sample++ = (uint8_t)(packed[i] >> 8 * c);
}
