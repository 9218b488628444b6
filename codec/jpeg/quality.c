#include "codec/jpeg/quality.h"

#include "backend/codec/jpeg_dct.h"
#include "codec/jpeg/libjpeg.h"

#include <math.h>

/* With this gain, a quality gives photos about the SSIM that it does without flattening. */
static const double EXPONENT = 0.75, GAIN = 1.22, PIVOT_STEP = 16;
static const double CHROMA_GAIN = 1.3;

enum { FULL_CHROMA_QUALITY = 90 }; /* from here on, halved chroma would be the largest error */

const uint8_t fv_jpeg_zigzag[FV_JPEG_BLOCK] = FV_JPEG_ZIGZAG;

/* ITU-T T.81, annex K. They stand for quality 50. */
/* clang-format off */
static const uint8_t standard_tables[2][FV_JPEG_BLOCK] = {
    {16, 11, 10, 16,  24,  40,  51,  61,
     12, 12, 14, 19,  26,  58,  60,  55,
     14, 13, 16, 24,  40,  57,  69,  56,
     14, 17, 22, 29,  51,  87,  80,  62,
     18, 22, 37, 56,  68, 109, 103,  77,
     24, 35, 55, 64,  81, 104, 113,  92,
     49, 64, 78, 87, 103, 121, 120, 101,
     72, 92, 95, 98, 112, 100, 103,  99},
    {17, 18, 24, 47, 99, 99, 99, 99,
     18, 21, 26, 66, 99, 99, 99, 99,
     24, 26, 56, 99, 99, 99, 99, 99,
     47, 66, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99,
     99, 99, 99, 99, 99, 99, 99, 99},
};
/* clang-format on */

/* The standard's steps grow with the frequency much faster than errors lose weight. Trellis
 * quantization drops what is not worth its bits anyway, so it does better with flatter tables. */
static int step_for_small(int table, int i, bool halves_chroma)
{
    /* Halved chroma has only the lower frequencies, which its own table is too coarse for. */
    bool follows_luma = table > 0 && halves_chroma;
    double step = standard_tables[follows_luma ? 0 : table][i];
    if (i > 0)
        step = GAIN * PIVOT_STEP * pow(step / PIVOT_STEP, EXPONENT);
    return (int)lround(follows_luma ? CHROMA_GAIN * step : step);
}

FvJpegSettings fv_jpeg_settings(int quality, int channels, bool is_small)
{
    FvJpegSettings settings = {.is_small = is_small,
                               .halves_chroma = channels > 1 && quality < FULL_CHROMA_QUALITY};
    int percent = jpeg_quality_scaling(quality);
    for (int table = 0; table < FV_COUNT(standard_tables); table++) {
        for (int i = 0; i < FV_JPEG_BLOCK; i++) {
            int step = is_small ? step_for_small(table, i, settings.halves_chroma)
                                : standard_tables[table][i];
            step = (step * percent + 50) / 100;
            settings.quantization[table][i] = (uint8_t)FV_CLAMP(step, 1, UINT8_MAX);
        }
    }
    return settings;
}
