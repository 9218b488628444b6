/* Decodes runs of deflate blocks, with a block of threads for each run.
 *
 * A Huffman decoder that starts at a wrong bit soon synchronizes with the right one. So a round
 * of the stream is cut into parts, and each thread decodes one from its first bit. Then each
 * starts over from where the thread before it really came out, until none has to. That takes two or
 * three passes, and the chain of table lookups within a part bounds their speed. */
#include "gpu/png/decoder.cuh"

namespace png
{
namespace
{

constexpr int THREADS = 512;
constexpr int PART_WORDS = 9; /* odd, which spreads the banks */
constexpr int PART_BITS = 32 * PART_WORDS;
constexpr int ROUND_WORDS = THREADS * PART_WORDS + 4; /* the last match may stick out */
constexpr uint32_t SHORT_MATCH = 8;                   /* that a thread writes by itself */
constexpr int MAX_BLOCKS = 2048;
/* A few milliseconds' worth. A file in one huge block is quicker on the host. */
constexpr int MAX_PASSES = 768;

/* What a thread finds in its part. Bits count from the round's first word. */
struct Part {
    uint32_t entry, exit;
    uint32_t size; /* of its output */
    Kind last;
};

struct Shared {
    Decoder decoder;
    uint32_t words[ROUND_WORDS];
    uint32_t exits[THREADS]; /* 0 where the block ends */
    uint32_t first_event;
    Part closing;
};

/* A literal, a match, or nothing. */
struct Token {
    uint32_t size;
    Cell value; /* a literal's cell, or a distance */
};

/* A thread's way through its part. */
struct Cursor {
    const Shared &shared;
    Part part;
    uint32_t low, high;  /* the word that holds the next bit, and the one after it */
    uint32_t length = 0; /* of a match whose distance comes next */

    __device__ Cursor(const Shared &shared, uint32_t entry)
        : shared(shared), part{entry, entry, 0, LITERAL}, low(shared.words[entry / 32]),
          high(shared.words[entry / 32 + 1])
    {
    }

    __device__ bool goes_on() const
    {
        return (part.exit < (threadIdx.x + 1) * PART_BITS || length) && part.last < END;
    }

    /* Takes one word of either alphabet, so that a warp's threads stay together. */
    __device__ Token step()
    {
        uint32_t ahead = shared.words[part.exit / 32 + 2];
        uint32_t bits = __funnelshift_r(low, high, part.exit);
        Entry decoded = shared.decoder.decode(bits, length > 0);
        bool leaves_word = part.exit % 32 + decoded.size() >= 32;
        low = leaves_word ? high : low;
        high = leaves_word ? ahead : high;
        part.exit += decoded.size();
        part.last = decoded.kind();
        uint32_t value = decoded.value(bits);
        Token token = part.last == LITERAL ? Token{1, KNOWN | value} : Token{length, value};
        part.size += token.size;
        length = !length && part.last == COPY ? value : 0;
        return token;
    }
};

__device__ Part measure_part(const Shared &shared, uint32_t entry)
{
    Cursor cursor(shared, entry);
    while (cursor.goes_on())
        cursor.step();
    return cursor.part;
}

/* By a whole warp. Where the match overlaps itself, a cell points as far back as a warp is wide,
 * which keeps the chains short. */
__device__ void write_long_match(Cell *cells, uint32_t start, uint32_t length, uint32_t distance)
{
    uint32_t lane = threadIdx.x % WARP;
    uint32_t back = distance >= WARP ? distance : distance + lane - lane % distance;
    for (uint32_t at = start + lane; at < start + length; at += WARP)
        cells[at] = at - back;
}

/* By a whole warp, of which those that have `is_wanted` write their parts from `at` on. False if a
 * match reaches below `floor`. */
__device__ bool write_part(Cell *cells, uint32_t at, uint32_t floor, Cursor cursor, bool is_wanted)
{
    bool is_sound = true;
    while (__any_sync(ALL_LANES, is_wanted && cursor.goes_on())) {
        Token token = is_wanted && cursor.goes_on() ? cursor.step() : Token{};
        bool is_match = token.size > 1;
        is_sound &= !is_match || token.value <= at - floor;
        Cell first = is_match ? at - token.value : token.value;
        uint32_t own = token.size <= SHORT_MATCH ? token.size : 0;
        Cell *to = cells + at;
#pragma unroll
        for (uint32_t i = 0; i < SHORT_MATCH; i++)
            if (i < own)
                to[i] = first + i;
        for (unsigned rest = __ballot_sync(ALL_LANES, own < token.size); rest; rest &= rest - 1) {
            int lane = __ffs((int)rest) - 1;
            write_long_match(cells, __shfl_sync(ALL_LANES, at, lane),
                             __shfl_sync(ALL_LANES, token.size, lane),
                             __shfl_sync(ALL_LANES, token.value, lane));
        }
        at += token.size;
    }
    return is_sound;
}

/* The position in a run. All threads of a block hold the same, and call each function together. */
struct Reader {
    Shared &shared;
    Stream stream;
    Runs runs;
    Cell *cells; /* or NULL, to measure only */
    uint32_t bit, at, floor;
    int passes;

    __device__ bool is_within_bounds() const
    {
        return bit <= stream.bit_count && at - floor <= runs.room && passes <= MAX_PASSES;
    }

    __device__ void load_round()
    {
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < ROUND_WORDS; i += THREADS) {
            uint32_t word = bit / 32 + i;
            shared.words[i] = word <= stream.bit_count / 32 ? stream.words[word] : 0;
        }
        __syncthreads();
    }

    /* Gives each thread its true part, up to the one that closes the round, and returns that. */
    __device__ uint32_t synchronize(Part &own)
    {
        uint32_t entry = threadIdx.x == 0 ? bit % 32 : threadIdx.x * PART_BITS;
        for (bool is_stale = true;; passes++) {
            if (is_stale)
                own = measure_part(shared, entry);
            __syncthreads();
            shared.exits[threadIdx.x] = own.last < END ? own.exit : 0;
            if (threadIdx.x == 0)
                shared.first_event = 2 * (THREADS - 1) + 1;
            __syncthreads();
            entry = threadIdx.x == 0 ? 0 : shared.exits[threadIdx.x - 1];
            is_stale = entry != 0 && entry != own.entry;
            if (is_stale || own.last >= END)
                atomicMin(&shared.first_event, 2 * threadIdx.x + !is_stale);
            __syncthreads();
            if (shared.first_event % 2 == 1)
                return shared.first_event / 2;
        }
    }

    __device__ Kind read_round()
    {
        load_round();
        Part own = {};
        uint32_t closer = synchronize(own);
        if (threadIdx.x == closer)
            shared.closing = own;
        Span<uint32_t> span = block_prefix_sum<THREADS>(threadIdx.x <= closer ? own.size : 0);
        if (cells && !write_part(cells, at + span.start, floor, Cursor(shared, own.entry),
                                 threadIdx.x <= closer))
            atomicOr(&runs.totals->faults, 1U);
        bit = bit / 32 * 32 + shared.closing.exit;
        at += span.total;
        passes++;
        return shared.closing.last;
    }

    __device__ bool read_coded(const uint8_t *lengths)
    {
        shared.decoder.build(lengths);
        Kind last = LITERAL;
        while (last < END && is_within_bounds())
            last = read_round();
        return last == END;
    }

    __device__ bool read_stored()
    {
        uint32_t first = FV_DIV_UP(bit, 8) + 4;
        uint32_t sizes = fv_peek(stream.words, 8 * (first - 4));
        uint32_t size = sizes & 0xFFFF;
        if (size != ~sizes >> 16 || first + size > stream.bit_count / 8)
            return false;
        for (uint32_t i = threadIdx.x; cells && i < size; i += THREADS)
            cells[at + i] = KNOWN | ((const uint8_t *)stream.words)[first + i];
        bit = 8 * (first + size);
        at += size;
        passes++;
        return true;
    }

    /* Returns LAST_RUN, DEAD_END, or 0 at a block with a code of its own. */
    __device__ uint32_t read_run(uint32_t index)
    {
        bool is_head = index < runs.member_count;
        bit = runs.runs[index].body + (is_head ? FIRST_BLOCK_BIT : 0);
        bool is_last = !is_head && fv_peek(stream.words, runs.starts[index]) & 1;
        bool ok = is_head || read_coded(runs.runs[index].lengths.of);
        while (ok && is_within_bounds()) {
            if (is_last)
                return LAST_RUN;
            uint32_t header = fv_peek(stream.words, bit);
            uint32_t type = header >> 1 & 3;
            if (type == FV_DYNAMIC_BLOCK)
                return 0;
            is_last = header & 1;
            bit += 3;
            ok = type == FV_STORED_BLOCK ? read_stored()
                                         : type == FV_FIXED_BLOCK && read_coded(nullptr);
        }
        return DEAD_END;
    }
};

__host__ __device__ uint32_t block_count(const Runs &runs)
{
    return FV_MIN(runs.capacity, MAX_BLOCKS);
}

DEVICE void measure(Runs runs, Stream stream)
{
    __shared__ Shared shared;
    for (uint32_t index = blockIdx.x; index < runs.count(); index += block_count(runs)) {
        Reader reader = {shared, stream, runs, nullptr, 0, 0, 0, 0};
        uint32_t ending = reader.read_run(index);
        if (threadIdx.x == 0) {
            runs.runs[index].end = reader.bit;
            runs.links[index] = {ending == LAST_RUN ? LAST_RUN : DEAD_END, reader.at};
        }
        __syncthreads();
        for (uint32_t next = runs.member_count + threadIdx.x; ending == 0 && next < runs.count();
             next += THREADS) {
            if (runs.starts[next] == reader.bit)
                runs.links[index].next = next;
        }
    }
}

/* It decodes just as `measure` did, so it stays within what that found. */
DEVICE void write_cells(Cell *cells, Runs runs, Stream stream)
{
    __shared__ Shared shared;
    if (runs.totals->dead_ends)
        return;
    for (uint32_t index = blockIdx.x; index < runs.count(); index += block_count(runs)) {
        const Run &run = runs.runs[index];
        Reader reader = {shared, stream, runs, nullptr, 0, run.offset, run.floor, 0};
        reader.cells = cells;
        if (run.claims == 1)
            reader.read_run(index);
        else if (run.claims > 1)
            atomicOr(&runs.totals->faults, 1U);
        __syncthreads();
    }
}

Grid grid_of(Runs runs)
{
    return {dim3(block_count(runs)), dim3(THREADS)};
}

} // namespace

void measure_runs(FvStream *s, Runs runs, Stream stream)
{
    launch_shareable<measure, THREADS>(s, grid_of(runs), runs, stream);
}

void write_runs(FvStream *s, Cell *cells, Runs runs, Stream stream)
{
    launch_shareable<write_cells, THREADS>(s, grid_of(runs), cells, runs, stream);
}

} // namespace png
