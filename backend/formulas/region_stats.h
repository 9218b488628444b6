/* The integers behind the `region_stats` primitive. Each row only adds or only takes a maximum, and
 * begins at 0, so partial statistics join in any order. Both back ends compile these. */
#pragma once

#include "backend/backend.h"
#include "backend/formulas/ordered_bits.h"

/* Of some pixels of one label. A least value or place is counted back from the greatest. */
typedef struct {
    uint64_t rows[FV_REGION_STATS];
} FvRegionStats;

FV_FORMULA bool fv_region_adds(int row)
{
    return row < FV_REGION_LEAST || row > FV_REGION_FRONT;
}

FV_FORMULA uint64_t fv_region_join(int row, uint64_t a, uint64_t b)
{
    return fv_region_adds(row) ? a + b : FV_MAX(a, b);
}

FV_FORMULA void fv_region_add(FvRegionStats *stats, int row, uint64_t value)
{
    stats->rows[row] = fv_region_join(row, stats->rows[row], value);
}

/* The rows before FV_REGION_RIGHT. */
FV_FORMULA void fv_region_pixel(FvRegionStats *stats, int x, int y, float value, double per_unit)
{
    fv_region_add(stats, FV_REGION_AREA, 1);
    fv_region_add(stats, FV_REGION_SUM_X, x);
    fv_region_add(stats, FV_REGION_SUM_Y, y);
    if (fabsf(value) < INFINITY) {
        fv_region_add(stats, FV_REGION_SUM, (uint64_t)(int64_t)(value * per_unit));
        fv_region_add(stats, FV_REGION_FINITE, 1);
        fv_region_add(stats, FV_REGION_LEAST, ~fv_ordered_bits(value));
        fv_region_add(stats, FV_REGION_GREATEST, fv_ordered_bits(value));
    }
}

FV_FORMULA bool fv_has_label(const FvImage *labels, int x, int y, int label)
{
    return (unsigned)x < (unsigned)labels->width && (unsigned)y < (unsigned)labels->height &&
           ((const int32_t *)labels->data)[x * labels->x_stride + y * labels->y_stride] == label;
}

FV_FORMULA bool fv_is_on_outline(const FvImage *labels, int x, int y, int label)
{
    return fv_has_label(labels, x, y, label) &&
           !(fv_has_label(labels, x - 1, y, label) && fv_has_label(labels, x + 1, y, label) &&
             fv_has_label(labels, x, y - 1, label) && fv_has_label(labels, x, y + 1, label));
}

/* Benkrid and Crookes's perimeter: how the outline passes a pixel follows from how many of its
 * neighbors, at the sides and at the corners, are on it too. */
FV_FORMULA void fv_region_outline(FvRegionStats *stats, const FvImage *labels, int x, int y,
                                  int label)
{
    if (!fv_is_on_outline(labels, x, y, label))
        return;
    int sides = 0, corners = 0;
    for (int k = 0; k < 9; k++) {
        bool is_on = k != 4 && fv_is_on_outline(labels, x + k % 3 - 1, y + k / 3 - 1, label);
        sides += k % 2 && is_on;
        corners += k % 2 == 0 && is_on;
    }
    fv_region_add(stats, FV_REGION_STRAIGHT, (sides == 2 || sides == 3) && corners <= 2);
    fv_region_add(stats, FV_REGION_DIAGONAL,
                  (sides == 0 && corners == 2) || (sides == 1 && corners == 3));
    fv_region_add(stats, FV_REGION_BENT, sides == 1 && (corners == 1 || corners == 2));
}

/* The other rows. */
FV_FORMULA void fv_region_shape(FvRegionStats *stats, const FvImage *labels, int x, int y, int z,
                                int label)
{
    fv_region_add(stats, FV_REGION_RIGHT, x + 1);
    fv_region_add(stats, FV_REGION_BOTTOM, y + 1);
    fv_region_add(stats, FV_REGION_BACK, z + 1);
    fv_region_add(stats, FV_REGION_LEFT, FV_MAX_SIDE - x);
    fv_region_add(stats, FV_REGION_TOP, FV_MAX_SIDE - y);
    fv_region_add(stats, FV_REGION_FRONT, FV_MAX_SIDE - z);
    fv_region_add(stats, FV_REGION_SUM_Z, z);
    fv_region_add(stats, FV_REGION_SUM_XX, (uint64_t)x * x);
    fv_region_add(stats, FV_REGION_SUM_XY, (uint64_t)x * y);
    fv_region_add(stats, FV_REGION_SUM_XZ, (uint64_t)x * z);
    fv_region_add(stats, FV_REGION_SUM_YY, (uint64_t)y * y);
    fv_region_add(stats, FV_REGION_SUM_YZ, (uint64_t)y * z);
    fv_region_add(stats, FV_REGION_SUM_ZZ, (uint64_t)z * z);
    if (labels->depth == 1)
        fv_region_outline(stats, labels, x, y, label);
}

FV_FORMULA double fv_region_result(int row, uint64_t total, double unit)
{
    if (total && (row == FV_REGION_LEAST || row == FV_REGION_GREATEST))
        return fv_from_ordered_bits((uint32_t)(row == FV_REGION_LEAST ? ~total : total));
    if (total && row >= FV_REGION_LEFT && row <= FV_REGION_FRONT)
        return (double)(FV_MAX_SIDE - total);
    return row == FV_REGION_SUM ? (double)(int64_t)total * unit : (double)total;
}
