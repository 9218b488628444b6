/* Decodes runs of deflate blocks, with a block of threads for each run.
 *
 * A Huffman decoder that starts at a wrong bit soon falls into step with the right one. So a round
 * of the stream is cut into stretches, and each thread decodes one from its first bit. Then each
 * starts over from where the thread before it really came out, until none has to. That takes two or
 * three passes, and the chain of table lookups within a stretch bounds their speed. */
#include "gpu/png/decoder.cuh"

namespace png
{
namespace
{

constexpr int THREADS = 256;
constexpr int STRETCH_WORDS = 9; /* odd, which spreads the banks */
constexpr int STRETCH_BITS = 32 * STRETCH_WORDS;
constexpr int ROUND_WORDS = THREADS * STRETCH_WORDS + 4; /* the last match may stick out */
constexpr int MAX_BLOCKS = 2048;
/* A few milliseconds' worth. A file in one huge block is quicker on the host. */
constexpr int MAX_PASSES = 768;

/* What a thread finds in its stretch. Bits count from the round's first word. */
struct Stretch {
    uint32_t entry, exit;
    uint32_t size; /* of its output */
    Kind last;
};

struct Workbench {
    Decoder decoder;
    uint32_t words[ROUND_WORDS];
    uint32_t exits[THREADS]; /* 0 where the block ends */
    uint32_t first_event;
    Stretch closing;
};

/* Takes the output while there is no place for it yet. */
struct Nowhere {
    __device__ void literal(uint32_t /*byte*/) const
    {
    }
    __device__ void copy(uint32_t /*length*/, uint32_t /*distance*/) const
    {
    }
};

/* Writes a stretch's cells. Threads are far apart, so each gathers four for one store. */
struct CellWriter {
    Cell *cells;
    Tally *tally;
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
        if (distance > start)
            atomicOr(&tally->faults, 1U);
        for (uint32_t from = start - distance; at < start + length;) {
            put(from);
            from = from + 1 == start ? start - distance : from + 1;
        }
    }
};

template <typename Output>
__device__ Stretch decode_stretch(const Workbench &bench, uint32_t entry, Output &&output)
{
    Stretch stretch = {entry, entry, 0, LITERAL};
    uint32_t border = (threadIdx.x + 1) * STRETCH_BITS;
    while (stretch.exit < border && stretch.last < END) {
        uint32_t bits = fv_peek(bench.words, stretch.exit);
        Meaning meaning = bench.decoder.literals.decode(bits);
        stretch.exit += meaning.size();
        stretch.last = meaning.kind();
        if (stretch.last == LITERAL) {
            output.literal(meaning.value(bits));
            stretch.size++;
        } else if (stretch.last == COPY) {
            uint32_t length = meaning.value(bits);
            bits = fv_peek(bench.words, stretch.exit);
            meaning = bench.decoder.distances.decode(bits);
            stretch.exit += meaning.size();
            stretch.last = meaning.kind();
            output.copy(length, meaning.value(bits));
            stretch.size += length;
        }
    }
    return stretch;
}

/* The place in a run. All threads of a block hold the same, and call each function together. */
struct Reader {
    Workbench &bench;
    Stream stream;
    Runs runs;
    Cell *cells; /* or NULL, to measure only */
    uint32_t bit, at, output_size;
    int passes;

    __device__ bool is_within_bounds() const
    {
        return bit <= stream.bit_count && at <= output_size && passes <= MAX_PASSES;
    }

    __device__ void load_round()
    {
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < ROUND_WORDS; i += THREADS) {
            uint32_t word = bit / 32 + i;
            bench.words[i] = word <= stream.bit_count / 32 ? stream.words[word] : 0;
        }
        __syncthreads();
    }

    /* Gives each thread its true stretch, up to the one that closes the round, and returns that. */
    __device__ uint32_t fall_into_step(Stretch &own)
    {
        uint32_t entry = threadIdx.x == 0 ? bit % 32 : threadIdx.x * STRETCH_BITS;
        for (bool astray = true;; passes++) {
            if (astray)
                own = decode_stretch(bench, entry, Nowhere{});
            __syncthreads();
            bench.exits[threadIdx.x] = own.last < END ? own.exit : 0;
            if (threadIdx.x == 0)
                bench.first_event = 2 * (THREADS - 1) + 1;
            __syncthreads();
            entry = threadIdx.x == 0 ? 0 : bench.exits[threadIdx.x - 1];
            astray = entry != 0 && entry != own.entry;
            if (astray || own.last >= END)
                atomicMin(&bench.first_event, 2 * threadIdx.x + !astray);
            __syncthreads();
            if (bench.first_event % 2 == 1)
                return bench.first_event / 2;
        }
    }

    __device__ Kind read_round()
    {
        load_round();
        Stretch own = {};
        uint32_t closer = fall_into_step(own);
        if (threadIdx.x == closer)
            bench.closing = own;
        Span<uint32_t> span = block_prefix_sum<THREADS>(threadIdx.x <= closer ? own.size : 0);
        if (cells && threadIdx.x <= closer) {
            CellWriter writer = {cells, runs.tally, at + span.start, at + span.start, {}};
            decode_stretch(bench, own.entry, writer);
            writer.flush();
        }
        bit = bit / 32 * 32 + bench.closing.exit;
        at += span.total;
        passes++;
        return bench.closing.last;
    }

    __device__ bool read_coded(const uint8_t *lengths)
    {
        bench.decoder.build(lengths);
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
        bit = index > 0 ? runs.runs[index].body : FIRST_BLOCK_BIT;
        bool is_last = index > 0 && fv_peek(stream.words, runs.starts[index]) & 1;
        bool ok = index == 0 || read_coded(runs.runs[index].lengths);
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

__global__ void __launch_bounds__(THREADS) measure(Runs runs, Stream stream, uint32_t output_size)
{
    __shared__ Workbench bench;
    for (uint32_t index = blockIdx.x; index < runs.count(); index += gridDim.x) {
        Reader reader = {bench, stream, runs, nullptr, 0, 0, output_size, 0};
        uint32_t ending = reader.read_run(index);
        if (threadIdx.x == 0) {
            runs.runs[index].end = reader.bit;
            runs.links[index] = {ending == LAST_RUN ? LAST_RUN : DEAD_END, reader.at};
        }
        __syncthreads();
        for (uint32_t next = 1 + threadIdx.x; ending == 0 && next < runs.count(); next += THREADS) {
            if (runs.starts[next] == reader.bit)
                runs.links[index].next = next;
        }
    }
}

/* It decodes just as `measure` did, so it stays within what that found. */
__global__ void __launch_bounds__(THREADS)
    write_cells(Cell *cells, Runs runs, Stream stream, uint32_t output_size)
{
    __shared__ Workbench bench;
    if (runs.tally->trailer == 0)
        return;
    for (uint32_t index = blockIdx.x; index < runs.count(); index += gridDim.x) {
        uint32_t offset = runs.runs[index].offset;
        Reader reader = {bench, stream, runs, nullptr, 0, offset - 1, output_size, 0};
        reader.cells = cells;
        if (offset > 0)
            reader.read_run(index);
        __syncthreads();
    }
}

Grid grid_of(Runs runs)
{
    return {dim3(FV_MIN(runs.capacity, MAX_BLOCKS)), dim3(THREADS)};
}

} // namespace

void measure_runs(FvStream *s, Runs runs, Stream stream, uint32_t output_size)
{
    launch(s, measure, grid_of(runs), runs, stream, output_size);
}

void write_runs(FvStream *s, Cell *cells, Runs runs, Stream stream, uint32_t output_size)
{
    launch(s, write_cells, grid_of(runs), cells, runs, stream, output_size);
}

} // namespace png
