/* Medians of small squares by merging networks, bound by the min and max instructions.
 *
 * A thread takes a few windows, one above the other. It sorts each of their rows once, and merges
 * the rows that all share. An element of that list which has more than half a window on either
 * side can be nobody's median, so only the middle is kept. Then each half of the windows merges in
 * the further rows that it shares, and so on down to single windows. */
#include "gpu/rank/rank.cuh"
#include "gpu/rank/sorted.cuh"

enum { TILE_WIDTH = 64, TILE_HEIGHT = 64, THREADS = 128 };

/* What can still be the median, when UNSEEN samples of the window are yet to come. */
template <int UNSEEN, int LENGTH> DEVICE auto candidates(const Sorted<LENGTH> &list)
{
    constexpr int KEPT = FV_MIN(UNSEEN + 1, LENGTH);
    return slice<(LENGTH - KEPT) / 2, KEPT>(list);
}

/* `shared` holds the candidates from rows[WINDOWS - 1] to rows[SIDE - 1]. */
template <int WINDOWS, int SIDE, int LENGTH>
DEVICE void find_medians(float *medians, const Sorted<LENGTH> &shared, const Sorted<SIDE> *rows)
{
    if constexpr (WINDOWS == 2) {
        medians[0] = median_of(shared, rows[0]);
        medians[1] = median_of(shared, rows[SIDE]);
    } else {
        constexpr int HALF = WINDOWS / 2, UNSEEN = (HALF - 1) * SIDE;
        auto upper = candidates<UNSEEN>(merge(shared, merge_all<HALF>(rows + HALF - 1)));
        find_medians<HALF>(medians, upper, rows);
        auto lower = candidates<UNSEEN>(merge(shared, merge_all<HALF>(rows + SIDE)));
        find_medians<HALF>(medians + HALF, lower, rows + HALF);
    }
}

template <int RADIUS>
static __global__ void __launch_bounds__(THREADS) median_network(Ranking job, Tiling tiling)
{
    constexpr int SIDE = 2 * RADIUS + 1, WINDOWS = RADIUS <= 2 ? 2 : 4;
    constexpr int PITCH = TILE_WIDTH + SIDE;
    __shared__ float cells[PITCH * (TILE_HEIGHT + SIDE - 1)];
    Tile tile = tile_of_block(tiling);
    stage_floats({cells, TILE_WIDTH + SIDE - 1, TILE_HEIGHT + SIDE - 1, PITCH}, job.src,
                 first_window(job, tile), job.border);
    __syncthreads();

    /* Small windows go several groups at a time, which then share their sorted rows too. */
    constexpr int GROUPS = RADIUS == 1 ? 8 : RADIUS == 2 ? 4 : 1, COUNT = GROUPS * WINDOWS;
    int x = threadIdx.x % TILE_WIDTH, height = min(TILE_HEIGHT, job.dst.height - tile.top);
#pragma unroll 1
    for (int y = threadIdx.x / TILE_WIDTH * COUNT; y < height; y += THREADS / TILE_WIDTH * COUNT) {
        Sorted<SIDE> rows[COUNT + SIDE - 1];
#pragma unroll
        for (int i = 0; i < COUNT + SIDE - 1; i++)
            rows[i] = sorted<SIDE>(cells + (y + i) * PITCH + x);
        float medians[COUNT];
#pragma unroll
        for (int i = 0; i < COUNT; i += WINDOWS) {
            auto shared = merge_all<SIDE - WINDOWS + 1>(rows + i + WINDOWS - 1);
            find_medians<WINDOWS>(medians + i, candidates<(WINDOWS - 1) * SIDE>(shared), rows + i);
        }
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
