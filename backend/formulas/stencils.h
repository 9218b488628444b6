/* The formulas of `hough`, `biharmonic_step` and `disk_morphology`. Both back ends compile these.
 */
#pragma once

#include "backend/backend.h"

/* The factors of x and y, and the origin, times 2^32: integers give each back end the same bins. */
typedef struct {
    int64_t x, y, origin;
} FvNormal;

FV_FORMULA FvNormal fv_normal(FvHoughAngles angles, int row)
{
    double angle = angles.first + row * angles.step;
    double c = cos(angle), s = sin(angle),
           unit = 0x1p32 / (angles.shears ? fmax(fabs(c), fabs(s)) : 1);
    FvNormal normal = {llrint(c * unit), llrint(s * unit),
                       (2 * (int64_t)angles.origin + 1) * ((int64_t)1 << 31)};
    return normal;
}

FV_FORMULA int fv_bin_along(FvNormal normal, int x, int y)
{
    return (int)((x * normal.x + y * normal.y + normal.origin) >> 32);
}

/* The Laplacian of the Laplacian of a plane with reflected borders. */
FV_FORMULA float fv_biharmonic(const float *plane, int width, int height, int x, int y)
{
    bool is_inner = x >= 2 && y >= 2 && x < width - 2 && y < height - 2;
    int columns[5];
    const float *rows[5];
    for (int k = 0; k < 5; k++) {
        columns[k] = is_inner ? x + k - 2 : fv_border_index(x + k - 2, width, FV_BORDER_REFLECT);
        int row = is_inner ? y + k - 2 : fv_border_index(y + k - 2, height, FV_BORDER_REFLECT);
        rows[k] = plane + (ptrdiff_t)row * width;
    }
    float sides = rows[1][x] + rows[3][x] + rows[2][columns[1]] + rows[2][columns[3]];
    float corners =
        rows[1][columns[1]] + rows[1][columns[3]] + rows[3][columns[1]] + rows[3][columns[3]];
    float far = rows[0][x] + rows[4][x] + rows[2][columns[0]] + rows[2][columns[4]];
    return 20 * rows[2][x] - 8 * sides + 2 * corners + far;
}

FV_FORMULA void fv_biharmonic_step_at(const FvImage *dst, const FvImage *src, int x, int y,
                                      int channel, FvBiharmonicStep step)
{
    const float *plane = (const float *)src->data + channel * src->c_stride;
    ptrdiff_t at = (ptrdiff_t)y * src->width + x;
    float *older = (float *)dst->data + channel * dst->c_stride + at;
    float moved = plane[at] - step.rate * fv_biharmonic(plane, src->width, src->height, x, y);
    *older += step.weight * (moved - *older);
}

/* A disk's row is covered by two runs of 2^level samples: one that begins `half` before its middle,
 * and one that begins `last` after it. */
typedef struct {
    int half, level, last;
} FvChord;

FV_FORMULA FvChord fv_chord(int radius, int dy)
{
    FvChord chord = {(int)sqrt((double)(radius * radius - dy * dy)), 0, 0};
    while (2 << chord.level <= 2 * chord.half + 1)
        chord.level++;
    chord.last = chord.half + 1 - (1 << chord.level);
    return chord;
}
