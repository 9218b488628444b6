/* The order of the steps in inflate.cuh, and those that need no Huffman code. */
#include "gpu/png/inflate.cuh"

namespace png
{
namespace
{

constexpr int THREADS = 256, JOIN_THREADS = 1024;
constexpr int CELLS_A_THREAD = 4;
constexpr int CELLS_A_BLOCK = THREADS * CELLS_A_THREAD;
constexpr int NEAR_LINKS = 4096;
constexpr size_t PADDING = FV_HEADER_REACH + 16;

/* A block of threads for each piece. */
DEVICE void join_pieces(uint8_t *__restrict__ stream, const uint8_t *__restrict__ chunks,
                        const FvPngPiece *pieces)
{
    FvPngPiece piece = pieces[blockIdx.x];
    for (uint32_t i = threadIdx.x; i < piece.size; i += JOIN_THREADS)
        stream[piece.to + i] = chunks[piece.from + i];
}

/* A thread walks for each member, and all bring the links near. Each leads to a later bit. */
DEVICE void chain_runs(Runs runs)
{
    __shared__ Link near[NEAR_LINKS];
    for (uint32_t i = threadIdx.x; i < FV_MIN(runs.count(), NEAR_LINKS); i += THREADS)
        near[i] = runs.links[i];
    __syncthreads();
    uint32_t member = (uint32_t)thread_in_grid(), floor = member * runs.room;
    if (member >= runs.member_count)
        return;
    for (uint32_t index = member, size = 0;;) {
        Link link = index < NEAR_LINKS ? near[index] : runs.links[index];
        if (link.next == DEAD_END || link.size > runs.room - size) {
            atomicOr(&runs.totals->dead_ends, 1U);
            return;
        }
        Run &run = runs.runs[index];
        atomicAdd(&run.claims, 1U);
        run.offset = floor + size;
        run.floor = floor;
        size += link.size;
        if (link.next == LAST_RUN) {
            runs.members[member] = {size, FV_DIV_UP(run.end, 8), 0, 0};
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
DEVICE void resolve_cells(uint8_t *output, Cell *cells, Runs runs)
{
    uint32_t blocks_a_member = FV_DIV_UP(runs.room, CELLS_A_BLOCK);
    uint32_t index = blockIdx.x / blocks_a_member;
    Member &member = runs.members[index];
    uint32_t end = index * runs.room + member.size;
    uint32_t first = index * runs.room + blockIdx.x % blocks_a_member * CELLS_A_BLOCK;
    if (first >= end || runs.totals->dead_ends || runs.totals->faults)
        return;
    first += threadIdx.x;
    Cell own[CELLS_A_THREAD];
#pragma unroll
    for (int i = 0; i < CELLS_A_THREAD; i++)
        own[i] = first + i * THREADS < end ? cells[first + i * THREADS] : KNOWN;
    follow(own, cells, first);

    uint32_t sum = 0;
    uint32_t weighted_sum = 0; /* by the distance to the block's end */
#pragma unroll
    for (int i = 0; i < CELLS_A_THREAD; i++) {
        uint8_t byte = (uint8_t)own[i];
        if (first + i * THREADS < end)
            output[first + i * THREADS] = byte;
        sum += byte;
        weighted_sum += byte * (CELLS_A_BLOCK - threadIdx.x - i * THREADS);
    }
    unsigned long long block_sum = block_prefix_sum<THREADS>(sum).total;
    weighted_sum = block_prefix_sum<THREADS>(weighted_sum).total;
    if (threadIdx.x == 0) {
        uint32_t after = (end - first + (FV_ADLER_MODULUS - CELLS_A_BLOCK)) % FV_ADLER_MODULUS;
        atomicAdd(&member.sum, block_sum);
        atomicAdd(&member.weighted_sum, weighted_sum + after * block_sum);
    }
}

DEVICE void verify(bool *accepted, Runs runs, Stream stream, Rows scanlines)
{
    bool whole =
        is_sound(runs, 0, stream, stream.bit_count / 8) && runs.members[0].size == runs.room;
    uint32_t unknown_filters = 0;
    for (int y = threadIdx.x; whole && y < scanlines.count; y += THREADS)
        unknown_filters += scanlines.data[y * scanlines.size] >= FV_PNG_FILTERS;
    unknown_filters = block_prefix_sum<THREADS>(unknown_filters).total;
    if (threadIdx.x == 0)
        *accepted = whole && unknown_filters == 0;
}

/* Well above the number of blocks that writers make. */
uint32_t run_capacity(size_t stream_bytes, size_t member_count, size_t room)
{
    return (uint32_t)(stream_bytes / 2048 + member_count * room / 16384 + 2 * member_count + 14);
}

size_t table_bytes(size_t stream_bytes, size_t member_count, size_t room)
{
    return sizeof(Totals) + member_count * sizeof(Member) +
           run_capacity(stream_bytes, member_count, room) *
               (sizeof(Link) + sizeof(Run) + sizeof(uint32_t));
}

void upload_stream(FvStream *s, uint8_t *stream, const FvPngImageData *data)
{
    Scratch<uint8_t> chunks(s, data->chunks.size);
    Scratch<FvPngPiece> pieces(s, data->piece_count);
    gpu_upload(s, chunks.get(), data->chunks.data, data->chunks.size);
    gpu_upload(s, pieces.get(), data->pieces, data->piece_count * sizeof(FvPngPiece));
    gpu_clear(s, stream + data->size, PADDING);
    launch_shareable<join_pieces, JOIN_THREADS>(s, {dim3(data->piece_count), dim3(JOIN_THREADS)},
                                                stream, chunks.get(), pieces.get());
}

} // namespace

size_t Inflation::scratch(size_t stream_bytes, size_t member_count, size_t room)
{
    return table_bytes(stream_bytes, member_count, room) + guess_scratch(stream_bytes) +
           member_count * room * sizeof(Cell);
}

Inflation::Inflation(FvStream *s, Stream stream, uint32_t member_count, uint32_t room)
    : s(s), stream(stream), tables(s, table_bytes(stream.bit_count / 8, member_count, room)), runs()
{
    if (fv_failed(s->error))
        return;
    runs.member_count = member_count;
    runs.capacity = run_capacity(stream.bit_count / 8, member_count, room);
    runs.room = room;
    runs.totals = (Totals *)tables.get();
    runs.members = (Member *)(runs.totals + 1);
    runs.links = (Link *)(runs.members + member_count);
    runs.runs = (Run *)(runs.links + runs.capacity);
    runs.starts = (uint32_t *)(runs.runs + runs.capacity);
    gpu_clear(s, tables.get(), table_bytes(stream.bit_count / 8, member_count, room));
}

void Inflation::run(uint8_t *output)
{
    Scratch<Cell> cells(s, (size_t)runs.member_count * runs.room);
    guess_starts(s, runs, stream);
    measure_runs(s, runs, stream);
    launch_shareable<chain_runs, THREADS>(s, grid_for(runs.member_count, THREADS), runs);
    write_runs(s, cells.get(), runs, stream);
    launch_shareable<resolve_cells, THREADS>(
        s, {dim3(runs.member_count * FV_DIV_UP(runs.room, CELLS_A_BLOCK)), dim3(THREADS)}, output,
        cells.get(), runs);
}

size_t inflate_scratch(FvImage shape, const FvPngImageData *data)
{
    return data->size + PADDING + data->chunks.size + data->piece_count * sizeof(FvPngPiece) +
           Inflation::scratch(data->size, 1, fv_png_scanline_bytes(shape));
}

void inflate(FvStream *s, uint8_t *scanlines, bool *accepted, FvImage shape,
             const FvPngImageData *data)
{
    Scratch<uint8_t> bytes(s, data->size + PADDING);
    if (fv_failed(s->error))
        return;
    upload_stream(s, bytes.get(), data);
    Stream stream = {(const uint32_t *)bytes.get(), (uint32_t)(8 * data->size)};
    Inflation inflation(s, stream, 1, (uint32_t)fv_png_scanline_bytes(shape));
    inflation.run(scanlines);
    launch_shareable<verify, THREADS>(
        s, {dim3(1), dim3(THREADS)}, accepted, inflation.runs, stream,
        Rows{scanlines, fv_png_row_bytes(shape) + 1, shape.height, 1, 0});
}

} // namespace png
