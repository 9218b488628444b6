/* From pixels to coefficients, in the integer arithmetic that libjpeg uses by default: JFIF's
 * colors, and the DCT of Loeffler, Ligtenberg and Moschytz. For the host and the GPU. */
#pragma once

#include "core/base.h"

/* For each coefficient in zigzag order, its place in the block, row by row. */
#define FV_JPEG_ZIGZAG                                                                            \
    {                                                                                             \
        0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34,   \
            27, 20, 13, 6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, \
            44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63                \
    }

#define FV_JPEG_FIXED(value, bits) ((int)((value) * (1 << (bits)) + 0.5))

enum { FV_JPEG_CENTER = 128, FV_JPEG_DCT_GAIN = 8 };

typedef struct {
    int luma, blue, red;
} FvYcc;

FV_FORMULA FvYcc fv_jpeg_ycc(int r, int g, int b)
{
#define W(value) FV_JPEG_FIXED(value, 16)
    int half = 1 << 15, center = (FV_JPEG_CENTER << 16) + half - 1;
    FvYcc ycc = {(W(0.29900) * r + W(0.58700) * g + W(0.11400) * b + half) >> 16,
                 (W(0.50000) * b - W(0.16874) * r - W(0.33126) * g + center) >> 16,
                 (W(0.50000) * r - W(0.41869) * g - W(0.08131) * b + center) >> 16};
#undef W
    return ycc;
}

/* Eight values, `stride` apart. The constants have 13 bits, of which `shift` are rounded off. */
FV_FORMULA void fv_jpeg_dct_1d(int *line, int stride, int shift)
{
#define W(value) FV_JPEG_FIXED(value, 13)
    int sums[4], odd[4], half = 1 << (shift - 1);
    for (int i = 0; i < 4; i++) {
        sums[i] = line[i * stride] + line[(7 - i) * stride];
        odd[i] = line[i * stride] - line[(7 - i) * stride];
    }
    int outer = sums[0] + sums[3], inner = sums[1] + sums[2];
    int wide = sums[0] - sums[3], narrow = sums[1] - sums[2];
    int turn = (wide + narrow) * W(0.541196100);
    int all = (odd[0] + odd[1] + odd[2] + odd[3]) * W(1.175875602);
    int of_0_2 = all - (odd[0] + odd[2]) * W(0.390180644);
    int of_1_3 = all - (odd[1] + odd[3]) * W(1.961570560);
    int of_0_3 = (odd[0] + odd[3]) * W(0.899976223);
    int of_1_2 = (odd[1] + odd[2]) * W(2.562915447);
    int results[8] = {
        (outer + inner) * W(1.0),       odd[0] * W(1.501321110) + of_0_2 - of_0_3,
        turn + wide * W(0.765366865),   odd[1] * W(3.072711026) + of_1_3 - of_1_2,
        (outer - inner) * W(1.0),       odd[2] * W(2.053119869) + of_0_2 - of_1_2,
        turn - narrow * W(1.847759065), odd[3] * W(0.298631336) + of_1_3 - of_0_3,
    };
    for (int i = 0; i < 8; i++)
        line[i * stride] = (results[i] + half) >> shift;
#undef W
}

/* In place, from samples about 0. The results are FV_JPEG_DCT_GAIN times too large. */
FV_FORMULA void fv_jpeg_dct(int *block)
{
    for (int row = 0; row < 8; row++)
        fv_jpeg_dct_1d(block + 8 * row, 1, 13 - 2);
    for (int column = 0; column < 8; column++)
        fv_jpeg_dct_1d(block + column, 8, 13 + 2);
}
