/* A pass of a radix sort. One launch counts each tile's digits, and a scan turns the counts into
 * positions. In the second, ballots rank each key among those of its digit, and the tile is put in
 * order in shared memory, so that it is written out in runs. Bound by memory. */
#include "gpu/graph/stages.cuh"
#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/runtime/launch.cuh"

namespace
{

constexpr unsigned DIGITS = 1 << DIGIT_BITS, THREADS = DIGITS, WARPS = THREADS / WARP;
constexpr unsigned KEYS_A_THREAD = 16, TILE = THREADS * KEYS_A_THREAD;

struct Sort {
    FvSorting sorting;
    int shift;
    unsigned mask;
    uint32_t *table; /* a row for each digit and a column for each tile: counts, then their ends */
};

DEVICE unsigned digit_of(const Sort &job, uint64_t key)
{
    return (unsigned)(key >> job.shift) & job.mask;
}

/* A warp has a run of the tile. Past the end, keys of all ones keep to the end. */
DEVICE uint32_t index_of(unsigned k)
{
    return blockIdx.x * TILE + (threadIdx.x / WARP * KEYS_A_THREAD + k) * WARP + threadIdx.x % WARP;
}

DEVICE void load_keys(const Sort &job, uint64_t (&keys)[KEYS_A_THREAD])
{
#pragma unroll
    for (unsigned k = 0; k < KEYS_A_THREAD; k++)
        keys[k] = index_of(k) < job.sorting.count ? job.sorting.keys[index_of(k)] : FV_NOTHING;
}

__global__ void __launch_bounds__(THREADS) count_digits(const Sort job)
{
    __shared__ uint32_t counts[DIGITS];
    uint64_t keys[KEYS_A_THREAD];
    load_keys(job, keys);
    counts[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (uint64_t key : keys)
        atomicAdd(&counts[digit_of(job, key)], 1U);
    __syncthreads();
    job.table[threadIdx.x * gridDim.x + blockIdx.x] = counts[threadIdx.x];
}

/* How many keys of this digit the warp has had before this lane's. */
DEVICE unsigned rank_in_warp(uint32_t *counts, unsigned digit)
{
    unsigned peers = ALL_LANES;
#pragma unroll
    for (int bit = 0; bit < DIGIT_BITS; bit++) {
        unsigned ones = __ballot_sync(ALL_LANES, digit >> bit & 1);
        peers &= digit >> bit & 1 ? ones : ~ones;
    }
    unsigned earlier = counts[digit], ahead = __popc(peers & ((1U << threadIdx.x % WARP) - 1));
    __syncwarp();
    if (!ahead)
        counts[digit] = earlier + __popc(peers);
    __syncwarp();
    return earlier + ahead;
}

struct Tile {
    union {
        uint64_t keys[TILE];
        uint32_t payloads[TILE];
    };
    uint32_t starts[WARPS][DIGITS]; /* counts at first */
    uint32_t shifts[DIGITS];        /* from a position in the tile to one in the whole */
};

/* Each thread has a digit. */
DEVICE void find_starts(const Sort &job, Tile &tile)
{
    uint32_t count = 0;
    for (auto &of_warp : tile.starts)
        count += of_warp[threadIdx.x];
    uint32_t start = block_prefix_sum<THREADS>(count).start;
    tile.shifts[threadIdx.x] = job.table[threadIdx.x * gridDim.x + blockIdx.x] - count - start;
    for (auto &of_warp : tile.starts) {
        start += of_warp[threadIdx.x];
        of_warp[threadIdx.x] = start - of_warp[threadIdx.x];
    }
}

template <bool HAS_PAYLOADS> __global__ void RESIDENT(THREADS, 3) move_keys(const Sort job)
{
    __shared__ Tile tile;
    const FvSorting &s = job.sorting;
    uint64_t keys[KEYS_A_THREAD];
    uint32_t ranks[KEYS_A_THREAD], positions[KEYS_A_THREAD];
    uint32_t *starts = tile.starts[threadIdx.x / WARP];
    uint32_t size = FV_MIN(TILE, s.count - blockIdx.x * TILE);
    load_keys(job, keys);
    for (auto &of_warp : tile.starts)
        of_warp[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < KEYS_A_THREAD; k++)
        ranks[k] = rank_in_warp(starts, digit_of(job, keys[k]));
    __syncthreads();
    find_starts(job, tile);
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < KEYS_A_THREAD; k++)
        tile.keys[ranks[k] += starts[digit_of(job, keys[k])]] = keys[k];
    __syncthreads();
#pragma unroll
    for (unsigned k = 0, at = threadIdx.x; k < KEYS_A_THREAD; k++, at += THREADS) {
        positions[k] = tile.shifts[digit_of(job, tile.keys[at])] + at;
        if (at < size)
            s.spare_keys[positions[k]] = tile.keys[at];
    }
    if (!HAS_PAYLOADS)
        return;
    __syncthreads();
#pragma unroll
    for (unsigned k = 0; k < KEYS_A_THREAD; k++)
        tile.payloads[ranks[k]] = index_of(k) < s.count ? s.payloads[index_of(k)] : 0;
    __syncthreads();
#pragma unroll
    for (unsigned k = 0, at = threadIdx.x; k < KEYS_A_THREAD; k++, at += THREADS)
        if (at < size)
            s.spare_payloads[positions[k]] = tile.payloads[at];
}

} // namespace

void gpu_sort_digit(FvStream *s, const FvSorting *sorting, int shift, int bits)
{
    unsigned tiles = FV_DIV_UP(sorting->count, TILE);
    Scratch<uint32_t> table(s, (size_t)tiles * DIGITS);
    Sort job = {*sorting, shift, (1U << bits) - 1, table.get()};
    Grid grid = {dim3(tiles), dim3(THREADS)};
    FvImage counts = fv_planar(fv_shape((int)(tiles * DIGITS), 1, 1, FV_I32), table.get());
    launch(s, count_digits, grid, job);
    gpu_prefix_sum(s, counts, counts);
    launch(s, sorting->payloads ? move_keys<true> : move_keys<false>, grid, job);
}
