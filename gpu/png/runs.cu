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

constexpr int THREADS = 256;
constexpr int PART_WORDS = 9; /* odd, which spreads the banks */
constexpr int PART_BITS = 32 * PART_WORDS;
constexpr int ROUND_WORDS = THREADS * PART_WORDS + 4; /* the last match may stick out */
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

/* Takes the output while there is no offset for it yet. */
struct Discard {
    __device__ void literal(uint32_t /*byte*/) const
    {
    }
    __device__ void copy(uint32_t /*length*/, uint32_t /*distance*/) const
    {
    }
};

/* Writes a part's cells. Threads are far apart, so each gathers four for one store. */
struct CellWriter {
    Cell *cells;
    Totals *totals;
    uint32_t floor;
    uint32_t stored, at; /* the cells between these are the last of `latest` */
    uint4 latest;

    __device__ void flush()
    {
        uint32_t count = at - stored;
        stored = at;
        if (count == 4) {
            *(uint4 *)(cells + at - 4) = latest;
            return;
        }
        if (count > 2)
            cells[at - 3] = latest.y;
        if (count > 1)
            cells[at - 2] = latest.z;
        if (count > 0)
            cells[at - 1] = latest.w;
    }

    __device__ void put(Cell cell)
    {
        latest = {latest.y, latest.z, latest.w, cell};
        if (++at % 4 == 0)
            flush();
    }

    __device__ void literal(uint32_t byte)
    {
        put(KNOWN | byte);
    }

    /* A match that overlaps itself points before its start, which keeps the chains short. */
    __device__ void copy(uint32_t length, uint32_t distance)
    {
        uint32_t start = at;
        if (distance > start - floor)
            atomicOr(&totals->faults, 1U);
        for (uint32_t from = start - distance; at < start + length;) {
            put(from);
            from = from + 1 == start ? start - distance : from + 1;
        }
    }
};

template <typename Output>
__device__ Part decode_part(const Shared &shared, uint32_t entry, Output &&output)
{
    Part part = {entry, entry, 0, LITERAL};
    uint32_t border = (threadIdx.x + 1) * PART_BITS;
    while (part.exit < border && part.last < END) {
        uint32_t bits = fv_peek(shared.words, part.exit);
        Entry decoded = shared.decoder.literals.decode(bits);
        part.exit += decoded.size();
        part.last = decoded.kind();
        if (part.last == LITERAL) {
            output.literal(decoded.value(bits));
            part.size++;
        } else if (part.last == COPY) {
            uint32_t length = decoded.value(bits);
            bits = fv_peek(shared.words, part.exit);
            decoded = shared.decoder.distances.decode(bits);
            part.exit += decoded.size();
            part.last = decoded.kind();
            output.copy(length, decoded.value(bits));
            part.size += length;
        }
    }
    return part;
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
                own = decode_part(shared, entry, Discard{});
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
        if (cells && threadIdx.x <= closer) {
            CellWriter writer = {cells, runs.totals, floor, at + span.start, at + span.start, {}};
            decode_part(shared, own.entry, writer);
            writer.flush();
        }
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
        bool ok = is_head || read_coded(runs.runs[index].lengths);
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
