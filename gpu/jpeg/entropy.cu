/* Huffman decoding with a thread for each chunk. A thread cannot know the state in which its chunk
 * begins, so it guesses; but a wrong guess synchronizes with the codes after some hundred bytes.
 * Each thread therefore walks its chunk again from where the one before it ended, until nothing
 * changes: first within a region, which is a block's chunks, and then across the boundaries. A
 * chunk remembers its walks, so a state that it has met before passes through it at once. One
 * more walk sums each chunk, the sums tell each thread its block and DC levels, and a last walk
 * writes the coefficients.
 *
 * The longest stretch that stays out of sync bounds the time, at one shared load a code. */
#include "gpu/jpeg/cursor.cuh"
#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/runtime/shareable.cuh"

namespace jpeg
{
namespace
{

constexpr int REGION = 256;
constexpr int OPENING = 32; /* a region's first chunks, whose walks are kept for its boundary */
constexpr int RESYNC_THREADS = 1024;
constexpr int MAX_RESYNCS = 48;     /* regions that stay out of sync; then libjpeg is quicker */
constexpr uint32_t MAX_PADDING = 4; /* bytes after an interval's last block, as cameras leave */

struct Chunk {
    Sums sums;
    State start, end;
};

/* A chunk's latest walks, the newest first. */
struct Walks {
    static constexpr int COUNT = 4;
    State starts[COUNT], ends[COUNT];

    __device__ void clear()
    {
#pragma unroll
        for (State &start : starts)
            start = ~State(0);
    }

    __device__ void note(Chunk chunk)
    {
#pragma unroll
        for (int i = COUNT - 1; i >= 0; i--) {
            starts[i] = i ? starts[i - 1] : chunk.start;
            ends[i] = i ? ends[i - 1] : chunk.end;
        }
    }

    __device__ bool recall(State start, Chunk *chunk) const
    {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            if (starts[i] == start)
                *chunk = {0, start, ends[i]};
        return chunk->start == start;
    }
};

struct Work {
    FvJpegScan scan;
    Chunk *chunks;
    Walks *openings;
    Sums *carries; /* for each region, the sums of its part of the interval that it ends in */
    bool *accepted;
};

struct Interval {
    int index, first_chunk, last_chunk;
    uint32_t size;
};

DEVICE Interval interval_of(const FvJpegScan &scan, int chunk)
{
    const FvJpegInterval *all = (const FvJpegInterval *)(scan.packed + sizeof(FvJpegTables));
    int low = 0;
    for (int high = scan.interval_count; high - low > 1;) {
        int middle = (low + high) / 2;
        (all[middle].first_chunk <= (uint32_t)chunk ? low : high) = middle;
    }
    FvJpegInterval found = all[low];
    return {low, (int)found.first_chunk,
            (int)(found.first_chunk + (found.size - 1) / FV_JPEG_CHUNK_BYTES), found.size};
}

__host__ __device__ int region_count(const FvJpegScan &scan)
{
    return FV_DIV_UP(scan.chunk_count, REGION);
}

/* ---- Finding the states ---- */

/* A wrong state need never synchronize with a run of flat MCUs, as in a white margin. But their
 * codes are known, so there the guess is right, unless they repeat within the MCU. */
struct Guess {
    bool is_flat;
    State start;
};

DEVICE Guess guess_start(const FvJpegScan &scan, int chunk)
{
    Cursor cursor(scan, chunk, 0, 0);
    bool is_flat = cursor.find_flat_mcu(scan);
    return {is_flat, is_flat ? (State)cursor.bit : 0};
}

DEVICE Chunk walk(const FvJpegScan &scan, const Codes &codes, int chunk, State start, bool is_flat)
{
    Cursor cursor(scan, chunk, start, 0);
    while (is_flat && cursor.bit < CHUNK_BITS) {
        cursor.skip_flat_mcus(scan);
        cursor.step(scan, codes);
    }
    while (cursor.bit < CHUNK_BITS)
        cursor.step(scan, codes);
    return {0, start, cursor.state()};
}

/* Flat chunks keep their guesses until the others are in sync, so that no wrong state runs on
 * through them. */
DEVICE void sync_regions(const Work &work)
{
    __shared__ Codes codes;
    __shared__ State ends[REGION];
    codes.load(work.scan);
    int index = (int)thread_in_grid();
    bool exists = index < work.scan.chunk_count;
    bool follows = exists && interval_of(work.scan, index).first_chunk != index;
    Guess guess = follows ? guess_start(work.scan, index) : Guess{};

    Chunk chunk = {};
    Walks walks = {};
    walks.clear();
    State start = guess.start;
    bool is_stale = exists;
    for (int round = 0; round < 2; round++) {
        bool listens = follows && threadIdx.x > 0 && (round > 0 || !guess.is_flat);
        do {
            if (is_stale)
                walks.note(chunk = walk(work.scan, codes, index, start, guess.is_flat));
            do {
                ends[threadIdx.x] = chunk.end;
                __syncthreads();
                if (listens)
                    start = ends[threadIdx.x - 1];
            } while (
                __syncthreads_or(exists && start != chunk.start && walks.recall(start, &chunk)));
            is_stale = start != chunk.start;
        } while (__syncthreads_or(is_stale));
    }
    if (exists)
        work.chunks[index] = chunk;
    if (threadIdx.x < OPENING)
        work.openings[blockIdx.x * OPENING + threadIdx.x] = walks;
}

/* Walks on from a region's boundary until it meets what is there already. */
DEVICE void resync(const Work &work, const Codes &codes, int first, State start)
{
    int last = FV_MIN(interval_of(work.scan, first).last_chunk, first + REGION - 1);
    const Walks *opening = work.openings + first / REGION * OPENING;
    for (int index = first; index <= last; index++) {
        Chunk chunk = work.chunks[index];
        if (chunk.start == start)
            break;
        if (index - first >= OPENING || !opening[index - first].recall(start, &chunk))
            chunk = walk(work.scan, codes, index, start, guess_start(work.scan, index).is_flat);
        work.chunks[index] = chunk;
        start = chunk.end;
    }
}

/* One block, with a thread for each boundary. Another round is needed where a whole region was out
 * of sync. Neighboring boundaries go to different warps, so that few threads wait for each other.
 */
DEVICE void resync_boundaries(const Work &work)
{
    __shared__ Codes codes;
    codes.load(work.scan);
    int boundary = (int)(threadIdx.x % WARP * (blockDim.x / WARP) + threadIdx.x / WARP);
    for (int base = 1; base < region_count(work.scan); base += (int)blockDim.x) {
        int first = (base + boundary) * REGION;
        bool follows =
            first < work.scan.chunk_count && interval_of(work.scan, first).first_chunk != first;
        for (int round = 0;; round++) {
            State start = follows ? work.chunks[first - 1].end : 0;
            bool is_stale = follows && start != work.chunks[first].start;
            if (!__syncthreads_or(is_stale))
                break;
            if (round == MAX_RESYNCS) {
                *work.accepted = false;
                return;
            }
            if (is_stale)
                resync(work, codes, first, start);
            __syncthreads();
        }
    }
}

/* ---- The prefix sums of the chunks ---- */

DEVICE void sum_chunks(const Work &work)
{
    __shared__ Codes codes;
    codes.load(work.scan);
    int index = (int)thread_in_grid();
    Sums sums = 0;
    if (index < work.scan.chunk_count) {
        Cursor cursor(work.scan, index, work.chunks[index].start, 0);
        while (cursor.bit < CHUNK_BITS)
            cursor.step(work.scan, codes);
        sums = work.chunks[index].sums = cursor.sums;
    }
    int from = interval_of(work.scan, (int)(blockIdx.x + 1) * REGION - 1).first_chunk;
    Sums total = block_prefix_sum<REGION>(index >= from ? sums : 0).total;
    if (threadIdx.x == 0)
        work.carries[blockIdx.x] = total;
}

/* The sums from the start of its interval up to this thread's chunk. */
DEVICE Sums sums_before(const Work &work, Sums own, int first_chunk)
{
    __shared__ Sums prefixes[REGION];
    int base = (int)blockIdx.x * REGION;
    Sums carry = 0;
    for (unsigned region = interval_of(work.scan, base).first_chunk / REGION + threadIdx.x;
         region < blockIdx.x; region += REGION)
        carry += work.carries[region];
    carry = block_prefix_sum<REGION>(carry).total;
    prefixes[threadIdx.x] = block_prefix_sum<REGION>(own).start;
    __syncthreads();
    return prefixes[threadIdx.x] + (first_chunk < base ? carry : -prefixes[first_chunk - base]);
}

/* ---- Writing ---- */

/* `blocks` are the interval's own. False at a fault, or unless its blocks and bytes end together.
 */
DEVICE bool write_chunk(const FvJpegScan &scan, const Codes &codes, Cursor cursor, int16_t *blocks,
                        int block_count, uint32_t bytes_left)
{
    int end_bit = 8 * (int)FV_MIN(bytes_left, (uint32_t)FV_JPEG_CHUNK_BYTES);
    int block = blocks_ended(cursor.sums);
    if (block >= block_count)
        return true; /* for whoever ended the last block to judge */
    while (cursor.bit < end_bit) {
        Symbol symbol = cursor.step(scan, codes);
        int value = symbol.position ? symbol.value : dc_level(cursor.sums, symbol.component);
        if (symbol.is_faulty || abs(value) > FV_JPEG_MAX_DC)
            return false;
        if (value)
            blocks[(size_t)block * FV_JPEG_BLOCK + symbol.position] = (int16_t)value;
        if (cursor.position == 0 && ++block == block_count)
            return bytes_left - FV_DIV_UP(cursor.bit, 8) <= MAX_PADDING; /* wraps past the end */
    }
    return bytes_left > FV_JPEG_CHUNK_BYTES;
}

DEVICE void write_coefficients(const Work &work, int16_t *coefficients)
{
    __shared__ Codes codes;
    const FvJpegScan &scan = work.scan;
    codes.load(scan);
    int index = FV_MIN((int)thread_in_grid(), scan.chunk_count - 1);
    Interval interval = interval_of(scan, index);
    Chunk chunk = work.chunks[index];
    Sums sums = sums_before(work, chunk.sums, interval.first_chunk);
    if (thread_in_grid() != (size_t)index)
        return;

    int first_mcu = interval.index * scan.restart_interval;
    int mcus = FV_MIN(scan.restart_interval, scan.mcus_across * scan.mcus_down - first_mcu);
    int16_t *blocks = coefficients + (size_t)first_mcu * scan.mcu_blocks * FV_JPEG_BLOCK;
    uint32_t bytes_left = interval.size - (index - interval.first_chunk) * FV_JPEG_CHUNK_BYTES;
    if (!write_chunk(scan, codes, Cursor(scan, index, chunk.start, sums), blocks,
                     mcus * scan.mcu_blocks, bytes_left))
        *work.accepted = false;
}

} // namespace

size_t entropy_decode_scratch(const FvJpegScan &scan)
{
    return scan.chunk_count * sizeof(Chunk) +
           region_count(scan) * (sizeof(Sums) + OPENING * sizeof(Walks));
}

void entropy_decode(FvStream *s, int16_t *coefficients, const FvJpegScan &scan, bool *accepted)
{
    Scratch<Chunk> chunks(s, scan.chunk_count);
    Scratch<Sums> carries(s, region_count(scan));
    Scratch<Walks> openings(s, (size_t)region_count(scan) * OPENING);
    Work work = {scan, chunks.get(), openings.get(), carries.get(), nullptr};
    work.accepted = accepted;
    Grid regions = grid_for(scan.chunk_count, REGION);
    launch_shareable<sync_regions, REGION>(s, regions, work);
    if (region_count(scan) > 1) {
        int threads = FV_CLAMP(FV_ROUND_UP(region_count(scan), WARP), REGION, RESYNC_THREADS);
        launch_shareable<resync_boundaries, RESYNC_THREADS>(s, {dim3(1), dim3(threads)}, work);
    }
    launch_shareable<sum_chunks, REGION>(s, regions, work);
    launch_shareable<write_coefficients, REGION>(s, regions, work, coefficients);
}

} // namespace jpeg
