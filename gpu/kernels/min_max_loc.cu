/* A thread keeps the least and the greatest of 32 samples, down a column or along a signal. A warp
 * then joins its keys, before one atomic for each. Bound by memory. */
#include "gpu/kernels/primitives.cuh"
#include "gpu/kernels/tiles.cuh"

#include "backend/formulas/min_max_loc.h"

enum { THREADS = 256, BATCH = 16, BATCHES = 2 };

using Key = unsigned long long;

struct Search {
    FvImage src;
    Key *keys;
    int step_x, step_y; /* between a thread's samples */
};

static __global__ void __launch_bounds__(THREADS) search(Search job, Tiling tiling)
{
    const FvImage &src = job.src;
    Tile tile = tile_of_block(tiling);
    int x = tile.left + (int)threadIdx.x, y = tile.top;
    int count = x >= src.width ? 0
                : job.step_y   ? src.height - y
                               : FV_DIV_UP(src.width - x, THREADS);
    float best[FV_EXTREMES] = {INFINITY, -INFINITY};
    int best_at[FV_EXTREMES] = {};
    with_input(src, [&](auto *data) {
        const auto *sample = data + offset_of(src, x, y, 0);
        ptrdiff_t stride = job.step_x * src.x_stride + job.step_y * src.y_stride;
        for (int first = 0; first < min(count, BATCH * BATCHES); first += BATCH) {
            float values[BATCH];
#pragma unroll
            for (int k = 0; k < BATCH; k++, sample += stride)
                values[k] = first + k < count ? to_float(*sample) : NAN;
#pragma unroll
            for (int k = 0; k < BATCH; k++) {
                float value = fabsf(values[k]) < INFINITY ? values[k] : NAN;
                if (value < best[FV_LOWEST])
                    best[FV_LOWEST] = value, best_at[FV_LOWEST] = first + k;
                if (value > best[FV_HIGHEST])
                    best[FV_HIGHEST] = value, best_at[FV_HIGHEST] = first + k;
            }
        }
    });
#pragma unroll
    for (int row = 0; row < FV_EXTREMES; row++) {
        uint32_t index =
            (uint32_t)(y + best_at[row] * job.step_y) * src.width + x + best_at[row] * job.step_x;
        Key key = fv_extreme_key(row, best[row], index);
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            key = max(key, __shfl_xor_sync(ALL_LANES, key, distance));
        /* A stale key is only lower, so looking first loses nothing, and spares most atomics. */
        if (threadIdx.x % WARP == 0 && key > *(volatile Key *)&job.keys[row])
            atomicMax(&job.keys[row], key);
    }
}

static __global__ void write_extremes(double *table, const Key *keys, int width)
{
    fv_write_extreme(table, threadIdx.x, keys[threadIdx.x], width);
}

void gpu_min_max_loc(FvStream *s, FvImage dst, FvImage src)
{
    Scratch<Key> keys(s, FV_EXTREMES);
    gpu_clear(s, keys.get(), FV_EXTREMES * sizeof(Key));
    bool is_flat = src.height < BATCH;
    Search job = {src, keys.get(), is_flat ? THREADS : 0, !is_flat};
    Tiling tiling = is_flat ? tiling_of(src, THREADS * BATCH * BATCHES, 1)
                            : tiling_of(src, THREADS, BATCH * BATCHES);
    launch_tiles(s, search, job, tiling, {THREADS, 0, 40});
    launch(s, write_extremes, {dim3(1), dim3(FV_EXTREMES)}, (double *)dst.data, keys.get(),
           src.width);
}
