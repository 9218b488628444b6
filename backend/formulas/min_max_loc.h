/* How the `min_max_loc` primitive ranks samples. Both back ends compile these. A key holds a sample
 * above its pixel's index, in such a way that the greatest key is the answer. 0 is none. */
#pragma once

#include "backend/backend.h"
#include "backend/formulas/ordered_bits.h"

FV_FORMULA uint64_t fv_extreme_key(int row, float value, uint32_t index)
{
    float ranked = (row == FV_LOWEST ? -value : value) + 0.0f; /* -0 equals 0 */
    uint64_t key = (uint64_t)fv_ordered_bits(ranked) << 32 | ~index;
    return fabsf(value) < INFINITY ? key : 0;
}

FV_FORMULA void fv_write_extreme(double *table, int row, uint64_t key, int width)
{
    uint32_t index = ~(uint32_t)key;
    uint32_t x = index % (uint32_t)width, y = index / (uint32_t)width;
    float value = fv_from_ordered_bits((uint32_t)(key >> 32));
    table += (ptrdiff_t)row * FV_EXTREME_COLUMNS;
    table[FV_EXTREME_VALUE] = !key ? NAN : row == FV_LOWEST ? 0 - value : value;
    table[FV_EXTREME_X] = key ? (double)x : NAN;
    table[FV_EXTREME_Y] = key ? (double)y : NAN;
}
