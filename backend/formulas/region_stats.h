/* The integers behind the `region_stats` primitive. Each row only adds or only takes a maximum, and
 * begins at 0, so partial statistics join in any order. Both back ends compile these. */
#pragma once

#include "backend/backend.h"

/* Of some pixels of one label. The left and top are counted back from FV_MAX_SIDE. */
typedef struct {
    int64_t rows[FV_REGION_STATS];
} FvRegionStats;

FV_FORMULA bool fv_region_adds(int row)
{
    return row < FV_REGION_RIGHT;
}

FV_FORMULA int64_t fv_region_join(int row, int64_t a, int64_t b)
{
    return fv_region_adds(row) ? a + b : FV_MAX(a, b);
}

FV_FORMULA void fv_region_pixel(FvRegionStats *stats, int x, int y, float value, double per_unit)
{
    int64_t *rows = stats->rows;
    rows[FV_REGION_AREA]++;
    if (fabsf(value) < INFINITY) {
        rows[FV_REGION_SUM] += (int64_t)(value * per_unit);
        rows[FV_REGION_FINITE]++;
    }
    rows[FV_REGION_SUM_X] += x;
    rows[FV_REGION_SUM_Y] += y;
    rows[FV_REGION_RIGHT] = FV_MAX(rows[FV_REGION_RIGHT], x + 1);
    rows[FV_REGION_BOTTOM] = FV_MAX(rows[FV_REGION_BOTTOM], y + 1);
    rows[FV_REGION_LEFT] = FV_MAX(rows[FV_REGION_LEFT], FV_MAX_SIDE - x);
    rows[FV_REGION_TOP] = FV_MAX(rows[FV_REGION_TOP], FV_MAX_SIDE - y);
}

FV_FORMULA double fv_region_result(int row, int64_t total, double unit)
{
    if (row >= FV_REGION_LEFT && total)
        return (double)(FV_MAX_SIDE - total);
    return (double)total * (row == FV_REGION_SUM ? unit : 1);
}
