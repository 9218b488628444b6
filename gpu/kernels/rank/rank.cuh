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
/* Any rank of any samples. */
void rank_by_bisection(FvStream *s, const Ranking &job);

DEVICE Tile first_window(const Ranking &job, Tile tile)
{
    return {tile.left - job.radius_x, tile.top - job.radius_y, tile.channel};
}
