/* The integers behind the `reconstruct` and `watershed` primitives, which both back ends compile.
 *
 * A level is a float's bits in an order that compares as unsigned, with NaN as a wall above all.
 * A watershed's key is the water's level over the number of steps since it last rose. A step never
 * lowers a key, and keeps the order of two, so there is one fixed point however it is reached. */
#pragma once

#include "backend/formulas/ordered_bits.h"
#include "core/image.h"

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

/* The neighbors in the planes before and after: the two at the faces, then the others. */
FV_FORMULA FvTriple fv_neighbor_across(int index)
{
    int aside = index / 2 - 1;
    FvTriple step = {aside < 0 ? 0 : fv_neighbor_x(aside), aside < 0 ? 0 : fv_neighbor_y(aside),
                     index % 2 ? 1 : -1};
    return step;
}

typedef struct {
    int width, height, depth;
    int neighbors, neighbors_across; /* in a pixel's own plane, and in the two beside it */
} FvLattice;

FV_FORMULA FvLattice fv_lattice(FvImage shape, bool diagonals)
{
    FvLattice lattice = {shape.width, shape.height, shape.depth, diagonals ? 8 : 4,
                         shape.depth == 1 ? 0
                         : diagonals      ? 18
                                          : 2};
    return lattice;
}

/* The index of a pixel's neighbor, or -1 where that lies outside. Those across come after the 8th.
 */
FV_FORMULA int fv_neighbor_index(const FvLattice *lattice, FvTriple at, int k)
{
    FvTriple in_plane = {fv_neighbor_x(k % 8), fv_neighbor_y(k % 8), 0};
    FvTriple step = k < 8 ? in_plane : fv_neighbor_across(k - 8);
    int x = at.x + step.x, y = at.y + step.y, z = at.z + step.z;
    bool is_inside = (k >= 8 || k < lattice->neighbors) && (unsigned)x < (unsigned)lattice->width &&
                     (unsigned)y < (unsigned)lattice->height &&
                     (unsigned)z < (unsigned)lattice->depth;
    return is_inside ? (z * lattice->height + y) * lattice->width + x : -1;
}

/* The index of the neighbor with the least key under that of the pixel, or its own. */
FV_FORMULA int fv_upstream(const uint64_t *keys, const FvLattice *lattice, FvTriple at)
{
    int best = (at.z * lattice->height + at.y) * lattice->width + at.x;
    uint64_t least = keys[best];
    for (int k = 0; k < 8 + lattice->neighbors_across; k++) {
        int other = fv_neighbor_index(lattice, at, k);
        if (other >= 0 && keys[other] < least) {
            best = other;
            least = keys[other];
        }
    }
    return best;
}
