/* The integers behind the `tally` primitive. Each row only adds or only takes a maximum, and begins
 * at 0, so partial tallies join in any order. Both back ends compile these. */
#pragma once

#include "backend/backend.h"

/* Of some pixels of one label. The left and top are counted back from FV_MAX_SIDE. */
typedef struct {
    int64_t rows[FV_TALLIES];
} FvTally;

FV_FORMULA bool fv_tally_adds(int row)
{
    return row < FV_TALLY_RIGHT;
}

FV_FORMULA int64_t fv_tally_join(int row, int64_t a, int64_t b)
{
    return fv_tally_adds(row) ? a + b : FV_MAX(a, b);
}

FV_FORMULA void fv_tally_pixel(FvTally *tally, int x, int y, float value, double per_unit)
{
    int64_t *rows = tally->rows;
    rows[FV_TALLY_AREA]++;
    if (fabsf(value) < INFINITY) {
        rows[FV_TALLY_SUM] += (int64_t)(value * per_unit);
        rows[FV_TALLY_FINITE]++;
    }
    rows[FV_TALLY_SUM_X] += x;
    rows[FV_TALLY_SUM_Y] += y;
    rows[FV_TALLY_RIGHT] = FV_MAX(rows[FV_TALLY_RIGHT], x + 1);
    rows[FV_TALLY_BOTTOM] = FV_MAX(rows[FV_TALLY_BOTTOM], y + 1);
    rows[FV_TALLY_LEFT] = FV_MAX(rows[FV_TALLY_LEFT], FV_MAX_SIDE - x);
    rows[FV_TALLY_TOP] = FV_MAX(rows[FV_TALLY_TOP], FV_MAX_SIDE - y);
}

FV_FORMULA double fv_tally_result(int row, int64_t total, double unit)
{
    if (row >= FV_TALLY_LEFT && total)
        return (double)(FV_MAX_SIDE - total);
    return (double)total * (row == FV_TALLY_SUM ? unit : 1);
}
