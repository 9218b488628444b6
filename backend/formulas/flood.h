/* The integers behind the `reconstruct` and `watershed` primitives, which both back ends compile.
 *
 * A level is a float's bits in an order that compares as unsigned, with NaN as a wall above all.
 * A watershed's key is the water's level over the number of steps since it last rose. A step never
 * lowers a key, and keeps the order of two, so there is one fixed point however it is reached. */
#pragma once

#include "backend/formulas/ordered_bits.h"

#include <math.h>

#define FV_WALL UINT32_MAX

/* `upside_down` reverses the order of numbers. */
FV_FORMULA uint32_t fv_level_of(float value, bool upside_down)
{
    float turned = value == 0 ? 0 : upside_down ? -value : value;
    return isnan(value) ? FV_WALL : fv_ordered_bits(turned);
}

FV_FORMULA float fv_value_of_level(uint32_t level, bool upside_down)
{
    float value = fv_from_ordered_bits(level);
    return upside_down ? 0 - value : value;
}

/* Where a reconstruction begins: at the seed, but within the bound. NaN is no seed. */
FV_FORMULA uint32_t fv_seed_level(float seed, uint32_t ground, bool upside_down)
{
    uint32_t level = FV_MIN(fv_level_of(seed, upside_down), fv_level_of(INFINITY, false));
    return FV_MAX(level, ground);
}

FV_FORMULA uint64_t fv_key_of_level(uint32_t level)
{
    return (uint64_t)level << 32;
}

/* The neighbors in the order that settles ties: north, west, east and south, then the corners. */
FV_FORMULA int fv_neighbor_x(int index)
{
    return (0x20201201 >> 4 * index & 3) - 1;
}

FV_FORMULA int fv_neighbor_y(int index)
{
    return (0x22002110 >> 4 * index & 3) - 1;
}

/* The index of the neighbor with the least key under that of (x, y), or its own. */
FV_FORMULA int fv_upstream(const uint64_t *keys, int width, int height, int x, int y, int neighbors)
{
    int best = y * width + x;
    uint64_t least = keys[best];
    for (int k = 0; k < neighbors; k++) {
        int column = x + fv_neighbor_x(k), row = y + fv_neighbor_y(k), at = row * width + column;
        if (column >= 0 && column < width && row >= 0 && row < height && keys[at] < least) {
            best = at;
            least = keys[at];
        }
    }
    return best;
}
