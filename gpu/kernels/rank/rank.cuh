/* The methods behind the `rank` primitive. rank.cu chooses among them. */
#pragma once

#include "gpu/kernels/tiles.cuh"

struct Ranking {
    FvImage dst, src;
    int radius_x, radius_y, rank;
    FvBorder border;
};

enum { LARGEST_NETWORK_RADIUS = 5 };

/* The median of a square window, for radii from 1 to LARGEST_NETWORK_RADIUS. */
void median_by_network(FvStream *s, const Ranking &job);
/* Any rank of 8-bit samples. */
void rank_by_histogram(FvStream *s, const Ranking &job);
/* Any rank of any samples. The first is false, with nothing done, where shared memory is short. */
bool rank_by_sorting(FvStream *s, const Ranking &job);
void rank_by_bisection(FvStream *s, const Ranking &job);

/* Integers in the order of the floats whose bits they are. It is its own inverse. */
DEVICE int ordered(int bits)
{
    return bits < 0 ? bits ^ INT32_MAX : bits;
}

DEVICE Tile first_window(const Ranking &job, Tile tile)
{
    return {tile.left - job.radius_x, tile.top - job.radius_y, tile.channel};
}
