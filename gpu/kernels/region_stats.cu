/* A thread walks down 32 pixels of a column, and gathers them for as long as their label stays the
 * same. A warp whose threads end on one label joins what they hold before it goes to the table, so
 * a large region costs few atomics. The table holds integers until the last launch. */
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

#include "backend/formulas/region_stats.h"

enum { BAND = 32 };

using Total = unsigned long long;

struct Job {
    FvImage dst, labels, values;
    double per_unit;
};

template <int ROWS>
DEVICE void join_table(const FvImage &dst, int label, const FvRegionStats &stats)
{
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        if (label == 0 || row >= dst.height)
            continue;
        Total *total = (Total *)dst.data + offset_of(dst, label, row, 0);
        if (fv_region_adds(row))
            atomicAdd(total, (Total)stats.rows[row]);
        else
            atomicMax(total, (Total)stats.rows[row]);
    }
}

/* Lanes that hold the same label as the first that holds any leave their statistics to that one. */
template <int ROWS> DEVICE void join_warp(const FvImage &dst, int label, const FvRegionStats &stats)
{
    unsigned holders = __ballot_sync(ALL_LANES, label != 0);
    if (!holders)
        return;
    int leader = __ffs(holders) - 1;
    bool follows = label == __shfl_sync(ALL_LANES, label, leader);
    FvRegionStats joined = {};
#pragma unroll
    for (int row = 0; row < ROWS; row++) {
        Total total = follows ? stats.rows[row] : 0;
        for (int step = WARP / 2; step > 0 && row < dst.height; step /= 2)
            total = fv_region_join(row, total, __shfl_xor_sync(ALL_LANES, total, step));
        joined.rows[row] = follows ? total : stats.rows[row];
    }
    if (!follows || (int)(threadIdx.x % WARP) == leader)
        join_table<ROWS>(dst, label, joined);
}

/* Rows past ROWS cost no registers. */
template <int ROWS> static __global__ void gather_bands(Job job)
{
    const FvImage &labels = job.labels;
    size_t band = thread_in_grid() / labels.width;
    int x = (int)(thread_in_grid() % labels.width), bands = FV_DIV_UP(labels.height, BAND);
    int top = (int)(band % bands) * BAND, z = (int)(band / bands);
    FvRegionStats stats = {};
    int held = 0;
    for (int y = top; z < labels.depth && y < min(top + BAND, labels.height); y++) {
        int label = ((const int32_t *)labels.data)[offset_of(labels, {x, y, z})];
        if (label <= 0 || label >= job.dst.width)
            continue;
        if (label != held) {
            join_table<ROWS>(job.dst, held, stats);
            stats = {};
            held = label;
        }
        float value = job.values.channels ? read_sample(job.values, {x, y, z}) : 0;
        fv_region_pixel(&stats, x, y, value, job.per_unit);
        if (ROWS > FV_REGION_RIGHT)
            fv_region_shape(&stats, &labels, x, y, z, label);
    }
    join_warp<ROWS>(job.dst, held, stats);
}

static __global__ void totals_to_doubles(Total *table, size_t count, int width, double unit)
{
    size_t i = thread_in_grid();
    if (i < count)
        table[i] = __double_as_longlong(fv_region_result((int)(i / width), table[i], unit));
}

void gpu_region_stats(FvStream *s, FvImage dst, FvImage labels, FvImage values, double unit)
{
    size_t cells = fv_sample_count(dst);
    gpu_clear(s, dst.data, fv_image_bytes(dst));
    launch(s,
           dst.height > FV_REGION_RIGHT ? gather_bands<FV_REGION_STATS>
                                        : gather_bands<FV_REGION_RIGHT>,
           grid_for((size_t)labels.width * FV_DIV_UP(labels.height, BAND) * labels.depth),
           Job{dst, labels, values, 1 / unit});
    launch(s, totals_to_doubles, grid_for(cells), (Total *)dst.data, cells, dst.width, unit);
}
