/* Medians of small squares by merging networks. A thread takes a few windows down a column of a
 * 64 x 64 tile, and sorts each of their rows once. Bound by the min and max instructions. */
#include "gpu/kernels/rank/medians.cuh"
#include "gpu/kernels/rank/rank.cuh"

enum { TILE_WIDTH = 64, TILE_HEIGHT = 64, THREADS = 128 };

template <int RADIUS>
static __global__ void __launch_bounds__(THREADS) median_network(Ranking job, Tiling tiling)
{
    constexpr int SIDE = 2 * RADIUS + 1;
    constexpr int PITCH = TILE_WIDTH + SIDE;
    __shared__ float cells[PITCH * (TILE_HEIGHT + SIDE - 1)];
    Tile tile = tile_of_block(tiling);
    stage_floats({cells, TILE_WIDTH + SIDE - 1, TILE_HEIGHT + SIDE - 1, PITCH}, job.src,
                 first_window(job, tile), job.border);
    __syncthreads();

    constexpr int COUNT = RADIUS == 1 ? 16 : RADIUS == 2 ? 8 : 4; /* as registers allow */
    int x = threadIdx.x % TILE_WIDTH, height = min(TILE_HEIGHT, job.dst.height - tile.top);
#pragma unroll 1
    for (int y = threadIdx.x / TILE_WIDTH * COUNT; y < height; y += THREADS / TILE_WIDTH * COUNT) {
        Sorted<float, SIDE> rows[COUNT + SIDE - 1];
#pragma unroll
        for (int i = 0; i < COUNT + SIDE - 1; i++)
            rows[i] = sorted<SIDE>(cells + (y + i) * PITCH + x);
        float medians[COUNT];
        stacked_medians(medians, rows);
        store_column(job.dst, tile.left + x, tile.top + y, tile.channel, medians);
    }
}

void median_by_network(FvStream *s, const Ranking &job)
{
    static void (*const kernels[LARGEST_NETWORK_RADIUS])(Ranking, Tiling) = {
        median_network<1>, median_network<2>, median_network<3>, median_network<4>,
        median_network<5>};
    launch_tiles(s, kernels[job.radius_x - 1], job, tiling_of(job.dst, TILE_WIDTH, TILE_HEIGHT),
                 {THREADS, 0, 60.0 * job.radius_x * job.radius_x});
}
