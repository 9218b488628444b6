/* Huffman decoding with a thread for each chunk. A thread cannot know the state in which its chunk
 * begins, but a wrong guess soon synchronizes with the codes. Only the block of the MCU takes long
 * to come right, so each chunk is walked once for each block, from a little before its start. One
 * of those walks is nearly always the true one. Each chunk then takes its start from where the one
 * before it ended, until nothing changes, and walks again only from a state that it has not met:
 * first within a region, which is a block's chunks, and then across the boundaries. One more walk
 * sums each chunk, the sums tell each thread its block and DC levels, and a last walk writes the
 * coefficients.
 *
 * The walks that follow each other bound the time, at one shared load a code. */
#include "gpu/jpeg/cursor.cuh"
#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/runtime/shareable.cuh"

namespace jpeg
{
namespace
{

constexpr int REGION = 256;
constexpr int RUN_UP_BYTES = 64; /* before its chunk, at which a try begins */
constexpr int LEAD = 64; /* chunks before a region, in which it nearly always gets in sync */
constexpr int RESYNC_THREADS = 1024;
constexpr int MAX_RESYNCS = 48;     /* regions that stay out of sync; then libjpeg is quicker */
constexpr uint32_t MAX_PADDING = 4; /* bytes after an interval's last block, as cameras leave */

struct Walk {
    State start, end;
};

struct Chunk {
    Sums sums;
    Walk walk;
};

/* A chunk's latest walks, the newest first. */
struct Walks {
    Walk all[8];

    __device__ void note(Walk walk)
    {
#pragma unroll
        for (int i = FV_COUNT(all) - 1; i > 0; i--)
            all[i] = all[i - 1];
        all[0] = walk;
    }

    __device__ bool recall(State start, Walk *walk) const
    {
#pragma unroll
        for (int i = 0; i < FV_COUNT(all); i++)
            if (all[i].start == start)
                *walk = {start, all[i].end};
        return walk->start == start;
    }
};

struct Work {
    FvJpegScan scan;
    Walk *trials; /* scan.tries for each chunk */
    Chunk *chunks;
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
            (int)(found.first_chunk + (found.size - 1) / (uint32_t)scan.chunk_bytes), found.size};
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

DEVICE Walk walk(const FvJpegScan &scan, const Codes &codes, int chunk, State start, bool is_flat)
{
    Cursor cursor(scan, chunk, start, 0);
    while (is_flat && cursor.bit < cursor.end_bit) {
        cursor.skip_flat_mcus(scan);
        cursor.step(scan, codes);
    }
    while (cursor.bit < cursor.end_bit)
        cursor.step(scan, codes);
    return {start, cursor.state()};
}

DEVICE void try_each_block(const Work &work)
{
    __shared__ Codes codes;
    const FvJpegScan &scan = work.scan;
    codes.load(scan);
    int index = (int)thread_in_grid() / scan.tries;
    if (index >= scan.chunk_count)
        return;
    int first = FV_MAX(index - RUN_UP_BYTES / scan.chunk_bytes, 0);
    Guess guess = guess_start(scan, first);
    State block = (State)thread_in_grid() % scan.tries;
    Walk last = {0, first == 0 ? 0 : guess.is_flat ? guess.start : block << 8};
    for (int chunk = first; chunk <= index; chunk++)
        last = walk(scan, codes, chunk, last.end, guess.is_flat);
    work.trials[thread_in_grid()] = last;
}

DEVICE Walks trials_of(const Work &work, int chunk)
{
    int count = work.scan.tries;
    Walks walks;
#pragma unroll
    for (int i = 0; i < FV_COUNT(walks.all); i++)
        walks.all[i] = work.trials[chunk * count + FV_MIN(i, count - 1)];
    return walks;
}

/* Flat chunks keep their guesses until the others are in sync, so that no wrong state runs on
 * through them. */
DEVICE void sync_regions(const Work &work)
{
    __shared__ Codes codes;
    __shared__ State ends[LEAD + REGION];
    codes.load(work.scan);
    int index = (int)(blockIdx.x * REGION + threadIdx.x) - LEAD;
    bool exists = index >= 0 && index < work.scan.chunk_count;
    bool follows = exists && interval_of(work.scan, index).first_chunk != index;
    Guess guess = follows ? guess_start(work.scan, index) : Guess{};

    Walks walks = trials_of(work, exists ? index : 0); /* the first chunk's all start at 0 */
    Walk own = walks.all[0];
    State start = follows && !guess.is_flat ? own.start : guess.start;
    for (int round = 0; round < 2; round++) {
        bool listens = follows && threadIdx.x > 0 && (round > 0 || !guess.is_flat);
        for (;;) {
            do {
                ends[threadIdx.x] = own.end;
                __syncthreads();
                if (listens)
                    start = ends[threadIdx.x - 1];
            } while (__syncthreads_or(start != own.start && walks.recall(start, &own)));
            if (!__syncthreads_or(start != own.start))
                break;
            if (start != own.start)
                walks.note(own = walk(work.scan, codes, index, start, guess.is_flat));
        }
    }
    if (exists && threadIdx.x >= LEAD)
        work.chunks[index].walk = own;
}

/* Walks on from a region's boundary until it meets what is there already. */
DEVICE void resync(const Work &work, const Codes &codes, int first, State start)
{
    int last = FV_MIN(interval_of(work.scan, first).last_chunk, first + REGION - 1);
    for (int index = first; index <= last && work.chunks[index].walk.start != start; index++) {
        Walk own = work.chunks[index].walk;
        if (!trials_of(work, index).recall(start, &own))
            own = walk(work.scan, codes, index, start, guess_start(work.scan, index).is_flat);
        work.chunks[index].walk = own;
        start = own.end;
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
            State start = follows ? work.chunks[first - 1].walk.end : 0;
            bool is_stale = follows && start != work.chunks[first].walk.start;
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
        Cursor cursor(work.scan, index, work.chunks[index].walk.start, 0);
        while (cursor.bit < cursor.end_bit)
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
    int end_bit = 8 * (int)FV_MIN(bytes_left, (uint32_t)scan.chunk_bytes);
    int block = blocks_ended(cursor.sums);
    if (block >= block_count)
        return true; /* for whoever ended the last block to judge */
    for (int16_t *own = blocks + (size_t)block * FV_JPEG_BLOCK; cursor.bit < end_bit;) {
        Symbol symbol = cursor.step(scan, codes);
        int value = symbol.position ? symbol.value : dc_level(cursor.sums, symbol.component);
        if (symbol.is_faulty || abs(value) > FV_JPEG_MAX_DC)
            return false;
        if (value)
            own[symbol.position] = (int16_t)value;
        own += cursor.position == 0 ? FV_JPEG_BLOCK : 0;
        if (cursor.position == 0 && ++block == block_count)
            return bytes_left - FV_DIV_UP(cursor.bit, 8) <= MAX_PADDING; /* wraps past the end */
    }
    return bytes_left > (uint32_t)scan.chunk_bytes;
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
    uint32_t bytes_left =
        interval.size - (index - interval.first_chunk) * (uint32_t)scan.chunk_bytes;
    if (!write_chunk(scan, codes, Cursor(scan, index, chunk.walk.start, sums), blocks,
                     mcus * scan.mcu_blocks, bytes_left))
        *work.accepted = false;
}

} // namespace

size_t entropy_decode_scratch(const FvJpegScan &scan)
{
    return scan.chunk_count * (scan.tries * sizeof(Walk) + sizeof(Chunk)) +
           region_count(scan) * sizeof(Sums);
}

void entropy_decode(FvStream *s, int16_t *coefficients, const FvJpegScan &scan, bool *accepted)
{
    Scratch<uint8_t> memory(s, entropy_decode_scratch(scan));
    if (fv_failed(s->error))
        return;
    size_t trial_count = (size_t)scan.chunk_count * scan.tries;
    Work work = {scan, (Walk *)memory.get(), nullptr, nullptr, nullptr};
    work.chunks = (Chunk *)(work.trials + trial_count);
    work.carries = (Sums *)(work.chunks + scan.chunk_count);
    work.accepted = accepted;
    Grid regions = grid_for(scan.chunk_count, REGION);
    launch_shareable<try_each_block, REGION>(s, grid_for(trial_count, REGION), work);
    launch_shareable<sync_regions, LEAD + REGION>(s, {regions.blocks, dim3(LEAD + REGION)}, work);
    if (region_count(scan) > 1) {
        int threads = FV_CLAMP(FV_ROUND_UP(region_count(scan), WARP), REGION, RESYNC_THREADS);
        launch_shareable<resync_boundaries, RESYNC_THREADS>(s, {dim3(1), dim3(threads)}, work);
    }
    launch_shareable<sum_chunks, REGION>(s, regions, work);
    gpu_clear(s, coefficients, fv_jpeg_block_count(&scan) * FV_JPEG_BLOCK * sizeof(int16_t));
    launch_shareable<write_coefficients, REGION>(s, regions, work, coefficients);
}

} // namespace jpeg
