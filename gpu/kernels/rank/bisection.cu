/* Any rank of any samples: a thread for each pixel halves the range of values that holds it, and
 * counts its window each time. The range's ends snap to samples, so a window of n samples takes
 * about log2(n) rounds and never more than 33. Bound by the comparisons. */
#include "gpu/kernels/rank/rank.cuh"

enum { TILE_WIDTH = 32, TILE_HEIGHT = 8, THREADS = TILE_WIDTH * TILE_HEIGHT };

struct Split {
    int count_below;  /* at the pivot or under it */
    int below, above; /* the nearest keys on each side */
};

DEVICE Split split_at(int pivot, const int *window, int width, int height, int pitch)
{
    Split split = {0, INT32_MIN, INT32_MAX};
    for (int y = 0; y < height; y++, window += pitch) {
#pragma unroll 4
        for (int x = 0; x < width; x++) {
            int key = window[x];
            if (key <= pivot) {
                split.count_below++;
                split.below = max(split.below, key);
            } else {
                split.above = min(split.above, key);
            }
        }
    }
    return split;
}

static __global__ void __launch_bounds__(THREADS) rank_keys(Ranking job, Tiling tiling)
{
    Tile tile = tile_of_block(tiling);
    int width = 2 * job.radius_x + 1, height = 2 * job.radius_y + 1, pitch = TILE_WIDTH + width;
    Stage<int> stage = {shared_memory<int>(), pitch - 1, TILE_HEIGHT + height - 1, pitch};
    with_input(job.src, [&](auto *data) {
        stage_as(stage, data, job.src, first_window(job, tile), job.border,
                 [](auto sample) { return ordered(__float_as_int(to_float(sample))); });
    });
    __syncthreads();

    int x = threadIdx.x % TILE_WIDTH, y = threadIdx.x / TILE_WIDTH;
    if (tile.left + x >= job.dst.width || tile.top + y >= job.dst.height)
        return;
    const int *window = stage.cells + y * pitch + x;
    int low = INT32_MAX, high = INT32_MIN;
    for (int row = 0; row < height; row++) {
        for (int i = 0; i < width; i++) {
            low = min(low, window[row * pitch + i]);
            high = max(high, window[row * pitch + i]);
        }
    }
    while (low < high) {
        Split split = split_at((int)(((int64_t)low + high) >> 1), window, width, height, pitch);
        if (split.count_below > job.rank)
            high = split.below;
        else
            low = split.above;
        if (split.count_below == job.rank + 1 || split.count_below == job.rank)
            low = high = split.count_below == job.rank ? split.above : split.below;
    }
    float value[] = {__int_as_float(ordered(low))};
    store_column(job.dst, tile.left + x, tile.top + y, tile.channel, value);
}

void rank_by_bisection(FvStream *s, const Ranking &job)
{
    int width = 2 * job.radius_x + 1, height = 2 * job.radius_y + 1;
    size_t shared_bytes = sizeof(int) * (TILE_WIDTH + width) * (TILE_HEIGHT + height - 1);
    launch_tiles(s, rank_keys, job, tiling_of(job.dst, TILE_WIDTH, TILE_HEIGHT),
                 {THREADS, shared_bytes, 100.0 * width * height});
}
