/* Decodes LZW with a block of threads for each chunk, so one long strip is as parallel as many.
 *
 * A chunk's codes lie at known bits, and each is a byte or names an earlier code. That makes trees,
 * in which a code's depth is the length of its string and the root is the string's first byte.
 * Pointer jumping finds both. Each thread then writes its strings backwards, up the tree. */
#include "gpu/tiff/stages.cuh"

namespace tiff
{
namespace
{

constexpr int THREADS = 256;

/* Each segment has the same number of these. Those that it does not use stay zero. */
struct Chunk {
    uint32_t bit, count;   /* of its codes, without the one that ends it */
    uint32_t offset, size; /* in the segment's output */
};

struct Chunks {
    Chunk *all;
    uint32_t capacity;
};

/* Twice what a writer needs that clears its table when it is full. */
uint32_t chunk_capacity(FvTiffCoding coding)
{
    return (uint32_t)(fv_tiff_segment_bytes(coding) / 2048 + 2);
}

DEVICE uint32_t code_at(const uint8_t *bytes, uint32_t bit, int width)
{
    const uint8_t *at = bytes + bit / 8;
    return (at[0] << 16 | at[1] << 8 | at[2]) >> (24 - bit % 8 - width) & ((1U << width) - 1);
}

/* A block of threads for each segment. Only this goes from chunk to chunk, at the pace of one load
 * for each. The end of the bytes counts as an End code. */
__global__ void __launch_bounds__(THREADS) find_chunks(Chunks chunks, Batch batch)
{
    constexpr uint32_t NONE = 2 * FV_LZW_MAX_CODES;
    __shared__ uint32_t ending; /* twice the index of the closing code, plus one for an End */
    FvTiffSegment segment = batch.segments[blockIdx.x];
    uint32_t bit = 8 * (uint32_t)segment.start, end = bit + 8 * (uint32_t)segment.size;
    if (code_at(batch.bytes, bit, 9) != FV_LZW_CLEAR)
        return;
    bit += 9;
    for (uint32_t index = 0; index < chunks.capacity; index++) {
        if (threadIdx.x == 0)
            ending = NONE;
        __syncthreads();
        uint32_t own = NONE;
#pragma unroll
        for (int turn = 0; turn < FV_LZW_MAX_CODES / THREADS; turn++) {
            int i = turn * THREADS + threadIdx.x, width = fv_lzw_code_bits(i);
            uint32_t at = bit + fv_lzw_code_start(i);
            uint32_t code = code_at(batch.bytes, FV_MIN(at, end), width);
            code = at + width <= end ? code : (uint32_t)FV_LZW_END;
            if (code / 2 == FV_LZW_CLEAR / 2)
                own = FV_MIN(own, 2 * i + code % 2);
        }
        if (own != NONE)
            atomicMin(&ending, own);
        __syncthreads();
        uint32_t found = ending;
        if (found == NONE)
            return;
        if (threadIdx.x == 0)
            chunks.all[blockIdx.x * chunks.capacity + index] = {bit, found / 2, 0, 0};
        if (found % 2)
            return;
        bit += fv_lzw_code_start((int)(found / 2 + 1));
        __syncthreads();
    }
}

/* All threads of a block grow it together. */
struct Forest {
    uint16_t codes[FV_LZW_MAX_CODES];
    /* For each code, an ancestor below the steps to it. In the end, a byte below a length. */
    uint32_t links[FV_LZW_MAX_CODES];

    /* Other threads read a link while it changes, and any of its values is true. */
    __device__ void grow(Chunk chunk, Batch batch)
    {
        for (uint32_t i = threadIdx.x; i < chunk.count; i += THREADS) {
            uint32_t code = code_at(batch.bytes, chunk.bit + fv_lzw_code_start((int)i),
                                    fv_lzw_code_bits((int)i));
            if (code >= FV_LZW_FIRST_STRING + i) {
                *batch.refused = true;
                code = 0;
            }
            codes[i] = (uint16_t)code;
            links[i] = 1 << 16 | code;
        }
        __syncthreads();
        volatile uint32_t *live = links;
        for (uint32_t i = threadIdx.x; i < chunk.count; i += THREADS) {
            for (uint32_t link = live[i]; (link & 0xFFFF) >= FV_LZW_FIRST_STRING; live[i] = link)
                link = (link & 0xFFFF0000) + live[(link & 0xFFFF) - FV_LZW_FIRST_STRING];
        }
        __syncthreads();
    }

    __device__ uint32_t length(uint32_t index) const
    {
        return links[index] >> 16;
    }

    /* The string of a code, of which only what lies before `limit` is written. */
    __device__ void write(uint8_t *output, uint32_t start, uint32_t limit, uint32_t index) const
    {
        for (uint32_t at = start + length(index); at-- > start;) {
            uint32_t code = codes[index];
            index = code - FV_LZW_FIRST_STRING;
            if (at < limit)
                output[at] = (uint8_t)(at == start ? code : links[index + 1]);
        }
    }
};

__global__ void __launch_bounds__(THREADS) measure_chunks(Chunks chunks, Batch batch)
{
    __shared__ Forest forest;
    Chunk chunk = chunks.all[blockIdx.x];
    if (chunk.count == 0)
        return;
    forest.grow(chunk, batch);
    uint32_t size = 0;
    for (uint32_t i = threadIdx.x; i < chunk.count; i += THREADS)
        size += forest.length(i);
    size = block_prefix_sum<THREADS>(size).total;
    if (threadIdx.x == 0)
        chunks.all[blockIdx.x].size = size;
}

/* A warp lays each segment's chunks end to end. One that was left unfinished comes out short. */
__global__ void sum_chunk_sizes(Chunks chunks, Batch batch)
{
    Chunk *own = chunks.all + blockIdx.x * chunks.capacity;
    uint32_t needed = batch.needed(blockIdx.x), offset = 0;
    for (uint32_t i = threadIdx.x; i < FV_ROUND_UP(chunks.capacity, WARP); i += WARP) {
        uint32_t size = i < chunks.capacity ? own[i].size : 0;
        uint32_t end = offset + warp_prefix_sum(size);
        if (i < chunks.capacity)
            own[i].offset = end - size;
        end = __shfl_sync(ALL_LANES, end, WARP - 1);
        offset = FV_MIN(end, needed);
    }
    if (offset < needed)
        *batch.refused = true;
}

__global__ void __launch_bounds__(THREADS) write_chunks(uint8_t *output, Chunks chunks, Batch batch)
{
    __shared__ Forest forest;
    Chunk chunk = chunks.all[blockIdx.x];
    uint32_t segment = blockIdx.x / chunks.capacity, needed = batch.needed(segment);
    if (chunk.count == 0 || chunk.offset >= needed)
        return;
    forest.grow(chunk, batch);
    output += segment * batch.room();
    for (uint32_t i = threadIdx.x; i < FV_ROUND_UP(chunk.count, THREADS); i += THREADS) {
        Span<uint32_t> span = block_prefix_sum<THREADS>(i < chunk.count ? forest.length(i) : 0);
        if (i < chunk.count && chunk.offset + span.start < needed)
            forest.write(output, chunk.offset + span.start, needed, i);
        chunk.offset += span.total;
    }
}

} // namespace

size_t lzw_scratch(const FvTiffBatch *batch)
{
    return (size_t)batch->count * chunk_capacity(batch->coding) * sizeof(Chunk);
}

void decode_lzw(FvStream *s, uint8_t *output, Batch batch)
{
    uint32_t capacity = chunk_capacity(batch.coding), count = batch.count * capacity;
    Scratch<Chunk> all(s, count);
    Chunks chunks = {all.get(), capacity};
    gpu_clear(s, all.get(), count * sizeof(Chunk));
    launch(s, find_chunks, {dim3(batch.count), dim3(THREADS)}, chunks, batch);
    launch(s, measure_chunks, {dim3(count), dim3(THREADS)}, chunks, batch);
    launch(s, sum_chunk_sizes, {dim3(batch.count), dim3(WARP)}, chunks, batch);
    launch(s, write_chunks, {dim3(count), dim3(THREADS)}, output, chunks, batch);
}

} // namespace tiff
