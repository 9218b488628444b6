/* The order of the steps in inflate.cuh, and those that need no Huffman code. */
#include "gpu/png/inflate.cuh"

namespace png
{
namespace
{

constexpr int THREADS = 256;
constexpr int CELLS_A_THREAD = 4;
constexpr int CELLS_A_BLOCK = THREADS * CELLS_A_THREAD;
constexpr int NEAR_LINKS = 4096;
constexpr size_t PADDING = FV_HEADER_REACH + 16;

/* A block of threads for each piece. */
__global__ void join_pieces(uint8_t *__restrict__ stream, const uint8_t *__restrict__ chunks,
                            const FvPngPiece *pieces)
{
    FvPngPiece piece = pieces[blockIdx.x];
    for (uint32_t i = threadIdx.x; i < piece.size; i += THREADS)
        stream[piece.to + i] = chunks[piece.from + i];
}

/* One thread walks, and the others only bring the links near. Each leads to a later bit. */
__global__ void chain_runs(Runs runs, uint32_t output_size)
{
    __shared__ Link near[NEAR_LINKS];
    for (uint32_t i = threadIdx.x; i < FV_MIN(runs.count(), NEAR_LINKS); i += THREADS)
        near[i] = runs.links[i];
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (uint32_t index = 0, offset = 0;;) {
        Link link = index < NEAR_LINKS ? near[index] : runs.links[index];
        if (link.next == DEAD_END || link.size > output_size - offset)
            return;
        runs.runs[index].offset = offset + 1;
        offset += link.size;
        if (link.next == LAST_RUN) {
            runs.totals->trailer = offset == output_size ? FV_DIV_UP(runs.runs[index].end, 8) : 0;
            return;
        }
        index = link.next;
    }
}

/* Other threads read a cell while it changes, and any of its values is true. Since each step is
 * shared at once, the steps of a long chain double. A thread's cells lie a block's width apart. */
__device__ void follow(Cell (&own)[CELLS_A_THREAD], volatile Cell *cells, uint32_t first)
{
    for (Cell all = 0; !(all & KNOWN);) {
        Cell next[CELLS_A_THREAD];
#pragma unroll
        for (int i = 0; i < CELLS_A_THREAD; i++)
            next[i] = own[i] & KNOWN ? own[i] : cells[own[i]];
        all = KNOWN;
#pragma unroll
        for (int i = 0; i < CELLS_A_THREAD; i++) {
            if (next[i] != own[i])
                cells[first + i * THREADS] = next[i];
            own[i] = next[i];
            all &= next[i];
        }
    }
}

/* Also sums for Adler-32. Memory bounds it. */
__global__ void resolve_cells(uint8_t *scanlines, Cell *cells, Totals *totals, uint32_t size)
{
    if (totals->trailer == 0 || totals->faults)
        return;
    uint32_t first = blockIdx.x * CELLS_A_BLOCK + threadIdx.x;
    Cell own[CELLS_A_THREAD];
#pragma unroll
    for (int i = 0; i < CELLS_A_THREAD; i++)
        own[i] = first + i * THREADS < size ? cells[first + i * THREADS] : KNOWN;
    follow(own, cells, first);

    uint32_t sum = 0;
    uint32_t weighted_sum = 0; /* by the distance to the block's end */
#pragma unroll
    for (int i = 0; i < CELLS_A_THREAD; i++) {
        uint8_t byte = (uint8_t)own[i];
        if (first + i * THREADS < size)
            scanlines[first + i * THREADS] = byte;
        sum += byte;
        weighted_sum += byte * (CELLS_A_BLOCK - threadIdx.x - i * THREADS);
    }
    unsigned long long block_sum = block_prefix_sum<THREADS>(sum).total;
    weighted_sum = block_prefix_sum<THREADS>(weighted_sum).total;
    if (threadIdx.x == 0) {
        uint32_t after = (size - first + (FV_ADLER_MODULUS - CELLS_A_BLOCK)) % FV_ADLER_MODULUS;
        atomicAdd(&totals->sum, block_sum);
        atomicAdd(&totals->weighted_sum, weighted_sum + after * block_sum);
    }
}

__global__ void verify(bool *accepted, const Totals *totals, Stream stream, Rows scanlines)
{
    bool whole =
        totals->trailer > 0 && totals->trailer + 4 <= stream.bit_count / 8 && !totals->faults;
    uint32_t unknown_filters = 0;
    for (int y = threadIdx.x; whole && y < scanlines.count; y += THREADS)
        unknown_filters += scanlines.data[y * scanlines.size] >= FV_PNG_FILTERS;
    unknown_filters = block_prefix_sum<THREADS>(unknown_filters).total;
    if (threadIdx.x > 0)
        return;
    uint32_t adler = adler_of(totals->sum, totals->weighted_sum, scanlines.count * scanlines.size);
    uint32_t stated = __byte_perm(fv_peek(stream.words, 8 * totals->trailer), 0, 0x0123);
    *accepted = whole && unknown_filters == 0 && adler == stated;
}

/* Well above the number of blocks that writers make. */
uint32_t run_capacity(size_t stream_bytes, size_t output_size)
{
    return (uint32_t)(stream_bytes / 2048 + output_size / 16384 + 16);
}

size_t table_bytes(uint32_t capacity)
{
    return sizeof(Totals) + capacity * (sizeof(Link) + sizeof(Run) + sizeof(uint32_t));
}

Runs runs_in(uint8_t *tables, uint32_t capacity)
{
    auto *totals = (Totals *)tables;
    auto *links = (Link *)(totals + 1);
    auto *runs = (Run *)(links + capacity);
    return {totals, capacity, (uint32_t *)(runs + capacity), runs, links};
}

void upload_stream(FvStream *s, uint8_t *stream, const FvPngImageData *data)
{
    Scratch<uint8_t> chunks(s, data->chunks.size);
    Scratch<FvPngPiece> pieces(s, data->piece_count);
    gpu_upload(s, chunks.get(), data->chunks.data, data->chunks.size);
    gpu_upload(s, pieces.get(), data->pieces, data->piece_count * sizeof(FvPngPiece));
    gpu_clear(s, stream + data->size, PADDING);
    launch(s, join_pieces, {dim3(data->piece_count), dim3(THREADS)}, stream, chunks.get(),
           pieces.get());
}

} // namespace

size_t inflate_scratch(FvImage shape, const FvPngImageData *data)
{
    size_t size = fv_png_scanline_bytes(shape);
    return data->size + PADDING + data->chunks.size + data->piece_count * sizeof(FvPngPiece) +
           table_bytes(run_capacity(data->size, size)) + guess_scratch(data->size) +
           size * sizeof(Cell);
}

void inflate(FvStream *s, uint8_t *scanlines, bool *accepted, FvImage shape,
             const FvPngImageData *data)
{
    uint32_t size = (uint32_t)fv_png_scanline_bytes(shape);
    uint32_t capacity = run_capacity(data->size, size);
    Scratch<uint8_t> bytes(s, data->size + PADDING);
    Scratch<uint8_t> tables(s, table_bytes(capacity));
    Scratch<Cell> cells(s, size);
    if (fv_failed(s->error))
        return;
    Stream stream = {(const uint32_t *)bytes.get(), (uint32_t)(8 * data->size)};
    Runs runs = runs_in(tables.get(), capacity);
    Grid one_block = {dim3(1), dim3(THREADS)};

    upload_stream(s, bytes.get(), data);
    gpu_clear(s, tables.get(), table_bytes(capacity));
    guess_starts(s, runs, stream);
    measure_runs(s, runs, stream, size);
    launch(s, chain_runs, one_block, runs, size);
    write_runs(s, cells.get(), runs, stream, size);
    launch(s, resolve_cells, grid_for(FV_DIV_UP(size, CELLS_A_THREAD), THREADS), scanlines,
           cells.get(), runs.totals, size);
    launch(s, verify, one_block, accepted, runs.totals, stream,
           Rows{scanlines, fv_png_row_bytes(shape) + 1, shape.height, 1, 0});
}

} // namespace png
