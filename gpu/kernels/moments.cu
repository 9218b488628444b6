/* Moments as a tree whose shape depends only on the image's size, so the sums always round the
 * same way. Each block sums a share of the patches, and a second launch joins the shares. Bound
 * by memory where doubles are fast. */
#include "gpu/kernels/bytes/levels.cuh"
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"

enum { THREADS = 512, WARPS = THREADS / WARP, MOST_BLOCKS = 512, PATCHES_PER_WARP = 2 };

/* The sums are about a nearby value, or a small spread on a large mean would cancel away. */
struct Sums {
    double sum, squares;
    unsigned count;
    float min, max;
};

DEVICE Sums no_sums()
{
    return {0, 0, 0, NAN, NAN};
}

DEVICE Sums joined(Sums a, Sums b)
{
    return {a.sum + b.sum, a.squares + b.squares, a.count + b.count, fminf(a.min, b.min),
            fmaxf(a.max, b.max)};
}

DEVICE Sums joined_over_warp(Sums sums)
{
    for (int distance = WARP / 2; distance > 0; distance /= 2) {
        auto other = [&](auto field) { return __shfl_xor_sync(ALL_LANES, field, distance); };
        sums = joined(sums, {other(sums.sum), other(sums.squares), other(sums.count),
                             other(sums.min), other(sums.max)});
    }
    return sums;
}

/* Only the first warp gets the result. */
DEVICE Sums joined_over_block(Sums sums)
{
    __shared__ Sums of_warp[WARP];
    sums = joined_over_warp(sums);
    if (threadIdx.x % WARP == 0)
        of_warp[threadIdx.x / WARP] = sums;
    __syncthreads();
    if (threadIdx.x < WARP)
        sums = joined_over_warp(threadIdx.x < WARPS ? of_warp[threadIdx.x] : no_sums());
    return sums;
}

DEVICE double origin_of(const FvImage &src, int channel)
{
    float middle = read_sample(src, src.width / 2, src.height / 2, channel);
    return fabsf(middle) < INFINITY ? middle : 0;
}

DEVICE void write_moments(double *table, int channel, Sums sums, double origin)
{
    double *row = table + channel * FV_MOMENTS;
    double offset = sums.sum / sums.count;
    double variance = sums.squares / sums.count - offset * offset;
    row[FV_MOMENT_MIN] = sums.min;
    row[FV_MOMENT_MAX] = sums.max;
    row[FV_MOMENT_MEAN] = origin + offset;
    row[FV_MOMENT_STDDEV] = variance < 0 || sums.min == sums.max ? 0 : sqrt(variance);
    row[FV_MOMENT_SUM] = origin * sums.count + sums.sum;
    row[FV_MOMENT_COUNT] = sums.count;
}

/* With a single block for each channel there is nothing to join, and it writes the table. */
static __global__ void __launch_bounds__(THREADS)
    sum_shares(double *table, Sums *shares, FvImage src, Patches patches)
{
    int channel = blockIdx.y;
    double origin = origin_of(src, channel);
    Sums sums = no_sums();
    for (unsigned patch = warp_in_grid(); patch < patches.count; patch += gridDim.x * WARPS) {
        Spots spots = spots_in(patches, patch);
        float values[SPOTS];
        load_spots(values, src, spots, channel);
#pragma unroll
        for (int k = 0; k < SPOTS; k++) {
            double offset = values[k] - origin;
            if (k < spots.count && fabsf(values[k]) < INFINITY)
                sums = joined(sums, {offset, offset * offset, 1, values[k], values[k]});
        }
    }
    sums = joined_over_block(sums);
    if (threadIdx.x == 0 && gridDim.x == 1)
        write_moments(table, channel, sums, origin);
    else if (threadIdx.x == 0)
        shares[channel * gridDim.x + blockIdx.x] = sums;
}

static __global__ void __launch_bounds__(THREADS)
    join_shares(double *table, const Sums *shares, unsigned count, FvImage src)
{
    static_assert((int)MOST_BLOCKS <= (int)THREADS);
    int channel = blockIdx.x;
    Sums share = threadIdx.x < count ? shares[channel * count + threadIdx.x] : no_sums();
    Sums sums = joined_over_block(share);
    if (threadIdx.x == 0)
        write_moments(table, channel, sums, origin_of(src, channel));
}

static __global__ void __launch_bounds__(LEVEL_THREADS)
    join_levels(double *table, const unsigned *shares)
{
    unsigned count = joined_level(shares);
    float value = fv_from_u8((uint8_t)threadIdx.x);
    double sum = (double)value * count;
    Sums sums = joined_over_block(count ? Sums{sum, sum * value, count, value, value} : no_sums());
    if (threadIdx.x == 0)
        write_moments(table, blockIdx.x, sums, 0);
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
        launch(s, sum_shares, {dim3(1, src.channels), dim3(THREADS)}, table, (Sums *)nullptr, src,
               patches);
        return;
    }
    Scratch<Sums> shares(s, (size_t)blocks * src.channels);
    launch(s, sum_shares, {dim3(blocks, src.channels), dim3(THREADS)}, table, shares.get(), src,
           patches);
    launch(s, join_shares, {dim3(src.channels), dim3(THREADS)}, table, shares.get(), blocks, src);
}
