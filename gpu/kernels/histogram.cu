/* Histograms by integer atomics: in shared memory where the bins fit, else straight in the table,
 * which holds 64-bit counts until the last launch turns them into doubles. */
#include "gpu/kernels/bytes/levels.cuh"
#include "gpu/kernels/patches.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/shareable.cuh"

enum { THREADS = 512, MOST_BLOCKS = 512, SHARED_SLOTS = 8194 };

using Count = unsigned long long;

struct Bins {
    double low, high, scale;
    int count;
};

DEVICE int slot_of(double value, const Bins &bins)
{
    if (value < bins.low)
        return 0;
    if (value > bins.high)
        return bins.count + 1;
    return 1 + (int)fmin((value - bins.low) * bins.scale, bins.count - 1.0);
}

static __global__ void __launch_bounds__(THREADS)
    count_samples(Count *table, FvImage src, Bins bins, Patches patches)
{
    int channel = blockIdx.y, slots = bins.count + 2;
    int shared_slots = slots <= SHARED_SLOTS ? slots : 0;
    unsigned *own = shared_memory<unsigned>();
    Count *row = table + channel * slots;
    for (int i = threadIdx.x; i < shared_slots; i += THREADS)
        own[i] = 0;
    __syncthreads();

    unsigned warps = gridDim.x * (THREADS / WARP);
    for (unsigned patch = warp_in_grid(); patch < patches.count; patch += warps) {
        Spots spots = spots_in(patches, patch);
        float values[SPOTS];
        load_spots(values, src, spots, channel);
#pragma unroll
        for (int k = 0; k < SPOTS; k++) {
            if (k >= spots.count || isnan(values[k]))
                continue;
            if (shared_slots)
                atomicAdd(own + slot_of(values[k], bins), 1U);
            else
                atomicAdd(row + slot_of(values[k], bins), 1ULL);
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < shared_slots; i += THREADS)
        if (own[i])
            atomicAdd(row + i, (Count)own[i]);
}

static __global__ void counts_to_doubles(Count *table, size_t count)
{
    size_t i = thread_in_grid();
    if (i < count)
        table[i] = (Count)__double_as_longlong((double)table[i]);
}

DEVICE void bin_levels(double *table, const unsigned *shares, const Bins &bins)
{
    int slots = bins.count + 2;
    unsigned *own = shared_memory<unsigned>();
    for (int i = threadIdx.x; i < slots; i += LEVEL_THREADS)
        own[i] = 0;
    if (unsigned count = joined_level(shares))
        atomicAdd(own + slot_of(fv_from_u8((uint8_t)threadIdx.x), bins), count);
    __syncthreads();
    for (int i = threadIdx.x; i < slots; i += LEVEL_THREADS)
        table[blockIdx.x * slots + i] = own[i];
}

void gpu_histogram(FvStream *s, FvImage dst, FvImage src, double low, double high)
{
    Count *table = (Count *)dst.data;
    Bins bins = {low, high, (dst.width - 2) / (high - low), dst.width - 2};
    Patches patches = patches_of(src);
    unsigned blocks = FV_MIN(FV_DIV_UP(patches.count, 4 * THREADS / WARP), (unsigned)MOST_BLOCKS);
    size_t shared_bytes = dst.width <= SHARED_SLOTS ? dst.width * sizeof(unsigned) : 0;
    if (shared_bytes && suits_levels(src)) {
        Scratch<unsigned> levels(s, (size_t)LEVEL_SHARES * src.channels * LEVELS);
        count_levels(s, levels.get(), src);
        launch_early<bin_levels, LEVEL_THREADS>(
            s, {dim3(src.channels), dim3(LEVEL_THREADS), shared_bytes}, (double *)dst.data,
            levels.get(), bins);
        return;
    }

    gpu_clear(s, table, fv_image_bytes(dst));
    launch(s, count_samples, {dim3(blocks, src.channels), dim3(THREADS), shared_bytes}, table, src,
           bins, patches);
    launch(s, counts_to_doubles, grid_for(fv_sample_count(dst)), table, fv_sample_count(dst));
}
