/* Moments as a tree whose shape depends only on the image's size, so the sums always round the
 * same way. Each block tallies a share of the patches, and a second launch joins the shares. Bound
 * by memory where doubles are fast. */
#include "gpu/kernels/bytes/levels.cuh"
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

enum { THREADS = 512, WARPS = THREADS / WARP, MOST_BLOCKS = 512, PATCHES_PER_WARP = 2 };

/* The sums are about a nearby value, or a small spread on a large mean would cancel away. */
struct Tally {
    double sum, squares;
    unsigned count;
    float min, max;
};

DEVICE Tally empty_tally()
{
    return {0, 0, 0, NAN, NAN};
}

DEVICE Tally joined(Tally a, Tally b)
{
    return {a.sum + b.sum, a.squares + b.squares, a.count + b.count, fminf(a.min, b.min),
            fmaxf(a.max, b.max)};
}

DEVICE Tally joined_over_warp(Tally tally)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        auto other = [&](auto field) { return __shfl_xor_sync(ALL_LANES, field, distance); };
        tally = joined(tally, {other(tally.sum), other(tally.squares), other(tally.count),
                               other(tally.min), other(tally.max)});
    }
    return tally;
}

/* Only the first warp gets the result. */
DEVICE Tally joined_over_block(Tally tally)
{
    __shared__ Tally of_warp[WARP];
    tally = joined_over_warp(tally);
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = tally;
    __syncthreads();
    if (threadIdx.x < WARP)
        tally = joined_over_warp(threadIdx.x < WARPS ? of_warp[threadIdx.x] : empty_tally());
    return tally;
}

DEVICE double origin_of(const FvImage &src, int channel)
{
    float middle = read_sample(src, src.width / 2, src.height / 2, channel);
    return fabsf(middle) < INFINITY ? middle : 0;
}

DEVICE void write_moments(double *table, int channel, Tally tally, double origin)
{
    double *row = table + channel * FV_MOMENTS;
    double offset = tally.sum / tally.count;
    double variance = tally.squares / tally.count - offset * offset;
    row[FV_MOMENT_MIN] = tally.min;
    row[FV_MOMENT_MAX] = tally.max;
    row[FV_MOMENT_MEAN] = origin + offset;
    row[FV_MOMENT_STDDEV] = variance < 0 || tally.min == tally.max ? 0 : sqrt(variance);
    row[FV_MOMENT_SUM] = origin * tally.count + tally.sum;
    row[FV_MOMENT_COUNT] = tally.count;
}

/* With a single block for each channel there is nothing to join, and it writes the table. */
static __global__ void __launch_bounds__(THREADS)
    tally_shares(double *table, Tally *shares, FvImage src, Patches patches)
{
    int channel = blockIdx.y;
    double origin = origin_of(src, channel);
    Tally tally = empty_tally();
    for (unsigned patch = warp_in_grid(); patch < patches.count; patch += gridDim.x * WARPS) {
        Spots spots = spots_in(patches, patch);
        float values[SPOTS];
        load_spots(values, src, spots, channel);
#pragma unroll
        for (int k = 0; k < SPOTS; k++) {
            double offset = values[k] - origin;
            if (k < spots.count && fabsf(values[k]) < INFINITY)
                tally = joined(tally, {offset, offset * offset, 1, values[k], values[k]});
        }
    }
    tally = joined_over_block(tally);
    if (threadIdx.x == 0 && gridDim.x == 1)
        write_moments(table, channel, tally, origin);
    else if (threadIdx.x == 0)
        shares[channel * gridDim.x + blockIdx.x] = tally;
}

static __global__ void __launch_bounds__(THREADS)
    join_shares(double *table, const Tally *shares, unsigned count, FvImage src)
{
    static_assert((int)MOST_BLOCKS <= (int)THREADS);
    int channel = blockIdx.x;
    Tally share = threadIdx.x < count ? shares[channel * count + threadIdx.x] : empty_tally();
    Tally tally = joined_over_block(share);
    if (threadIdx.x == 0)
        write_moments(table, channel, tally, origin_of(src, channel));
}

static __global__ void __launch_bounds__(LEVEL_THREADS)
    join_levels(double *table, const unsigned *shares)
{
    unsigned count = joined_level(shares);
    float value = fv_from_u8((uint8_t)threadIdx.x);
    double sum = (double)value * count;
    Tally tally =
        joined_over_block(count ? Tally{sum, sum * value, count, value, value} : empty_tally());
    if (threadIdx.x == 0)
        write_moments(table, blockIdx.x, tally, 0);
}

void gpu_moments(FvStream *s, FvImage dst, FvImage src)
{
    double *table = (double *)dst.data;
    if (suits_levels(src)) {
        Scratch<unsigned> levels(s, (size_t)LEVEL_SHARES * src.channels * LEVELS);
        count_levels(s, levels.get(), src);
        launch(s, join_levels, {dim3(src.channels), dim3(LEVEL_THREADS)}, table, levels.get());
        return;
    }
    Patches patches = patches_of(src);
    unsigned blocks =
        FV_MIN(FV_DIV_UP(patches.count, WARPS * PATCHES_PER_WARP), (unsigned)MOST_BLOCKS);
    /* A few more rounds in one block cost less than another launch. */
    if (blocks <= 3) {
        launch(s, tally_shares, {dim3(1, src.channels), dim3(THREADS)}, table, (Tally *)nullptr,
               src, patches);
        return;
    }
    Scratch<Tally> shares(s, (size_t)blocks * src.channels);
    launch(s, tally_shares, {dim3(blocks, src.channels), dim3(THREADS)}, table, shares.get(), src,
           patches);
    launch(s, join_shares, {dim3(src.channels), dim3(THREADS)}, table, shares.get(), blocks, src);
}
