#include "codec/png/split.h"

#include "backend/codec/block_starts.h"
#include "codec/bytes.h"
#include "codec/png/chunks.h"
#include "codec/png/slices.h"
#include "core/parallel.h"

#include <libdeflate.h>

enum {
    MIN_SLICES = 4, /* since a slice may be inflated twice over */
    MAX_SLICES = 64,
    MIN_SLICE_BYTES = 192 << 10,
    MAX_SEARCH_WORDS = (128 << 10) / 4,
    MAX_OUTPUT = 256 << 20, /* bounds the scratch, and the time between checks for a cancel */
    PADDING = FV_HEADER_REACH + 16,
};

typedef struct {
    uint8_t *stream, *output;
    size_t stream_size;
    FvSlice *slices;
    int slice_count;
    FvSliceBuffers buffers;
    atomic_bool failed;
} Split;

int fv_split_count(const FvPngImageData *data, size_t size, int cores)
{
    int count = (int)FV_MIN(data->size / MIN_SLICE_BYTES, (size_t)FV_CLAMP(cores, 0, MAX_SLICES));
    return count >= MIN_SLICES && data->size < size && size <= MAX_OUTPUT ? count : 0;
}

static int buffer_capacity(size_t size, int slices)
{
    return (int)(size / FV_SLICE_BUFFER_BYTES) + slices;
}

size_t fv_split_scratch(const FvPngImageData *data, size_t size, int slices)
{
    return (size_t)buffer_capacity(size, slices) * sizeof(FvSliceBuffer) +
           (size_t)slices * sizeof(FvSlice) + data->size + PADDING;
}

static bool join_chunks(uint8_t *stream, FvBytes chunks)
{
    for (FvChunk chunk; fv_chunk_next(&chunks, &chunk);) {
        if (!fv_chunk_is_intact(chunk))
            return false;
        stream = mempcpy(stream, chunk.data, chunk.size);
    }
    memset(stream, 0, PADDING);
    return true;
}

/* The first likely block among these words, or 0. */
static uint32_t guess_start(const uint32_t *words, size_t first, size_t count)
{
    uint8_t sieve[FV_SIEVE_ENTRIES];
    for (uint32_t i = 0; i < FV_SIEVE_ENTRIES; i++)
        sieve[i] = fv_sieve_entry(i);
    for (size_t word = first; word < first + count; word++) {
        for (uint32_t bits = fv_sieve_word(words + word, sieve); bits; bits &= bits - 1) {
            uint32_t bit = (uint32_t)(32 * word) + (uint32_t)fv_trailing_zeros(bits);
            if (fv_read_header(words, bit, NULL, (uint8_t[FV_HEADER_CODE_SPACE]){0}))
                return bit;
        }
    }
    return 0;
}

static void find_slice(void *context, int index, int worker)
{
    (void)worker;
    Split *split = context;
    size_t share = split->stream_size / 4 / (size_t)split->slice_count;
    split->slices[index].first_bit =
        index == 0 ? 8 * FV_ZLIB_HEADER_BYTES
                   : guess_start((const uint32_t *)split->stream, share * (size_t)index,
                                 FV_MIN(share - FV_MAX_HEADER_WORDS, MAX_SEARCH_WORDS));
}

/* A share in which no block was found goes to the slice before it. */
static bool cut_slices(Split *split)
{
    fv_parallel_for(split->slice_count, find_slice, split);
    FvSlice *slices = split->slices;
    int count = 0;
    for (int i = 0; i < split->slice_count; i++) {
        if (slices[i].first_bit > 0)
            slices[count++].first_bit = slices[i].first_bit;
    }
    uint32_t end_bit = (uint32_t)(8 * (split->stream_size - FV_ADLER_BYTES));
    for (int i = 0; i < count; i++) {
        slices[i].is_last = i == count - 1;
        slices[i].end_bit = slices[i].is_last ? end_bit : slices[i + 1].first_bit;
    }
    split->slice_count = count;
    return count > 2;
}

static void inflate_slice(void *context, int index, int worker)
{
    (void)worker;
    Split *split = context;
    if (!split->failed &&
        !fv_slice_inflate(&split->slices[index], index, split->stream, &split->buffers))
        split->failed = true;
}

static bool inflate_slices(Split *split, size_t size)
{
    fv_parallel_for(split->slice_count, inflate_slice, split);
    if (split->failed)
        return false;
    size_t offset = 0;
    for (int i = 0; i < split->slice_count; i++) {
        split->slices[i].offset = offset;
        offset += split->slices[i].size;
    }
    return offset == size && split->slices[0].size >= FV_DEFLATE_WINDOW;
}

/* A slice's tail is the window of the next. This is where it begins within a buffer. */
static size_t tail_of(const FvSlice *slice, const FvSliceBuffer *buffer)
{
    size_t tail = slice->size - FV_MIN(slice->size, FV_DEFLATE_WINDOW);
    return FV_CLAMP(tail, buffer->start, buffer->start + buffer->size) - buffer->start;
}

static void resolve_tails(const Split *split)
{
    const FvSliceBuffer *end = split->buffers.buffers + split->buffers.taken;
    for (int i = 0; i < split->slice_count; i++) {
        const FvSlice *slice = &split->slices[i];
        for (const FvSliceBuffer *buffer = split->buffers.buffers; buffer < end; buffer++) {
            if (buffer->slice == i)
                fv_slice_resolve(buffer, tail_of(slice, buffer), buffer->size,
                                 split->output + slice->offset);
        }
    }
}

static void resolve_buffer(void *context, int index, int worker)
{
    (void)worker;
    const Split *split = context;
    FvSliceBuffer *buffer = &split->buffers.buffers[index];
    const FvSlice *slice = &split->slices[buffer->slice];
    uint8_t *output = split->output + slice->offset;
    fv_slice_resolve(buffer, 0, tail_of(slice, buffer), output);
    buffer->adler = libdeflate_adler32(1, output + buffer->start, buffer->size);
}

/* A slice took its buffers in order. */
static uint32_t adler_of(const Split *split)
{
    const FvSliceBuffer *end = split->buffers.buffers + split->buffers.taken;
    uint32_t adler = 1;
    for (int i = 0; i < split->slice_count; i++) {
        for (const FvSliceBuffer *buffer = split->buffers.buffers; buffer < end; buffer++) {
            if (buffer->slice == i)
                adler = fv_adler_join(adler, buffer->adler, buffer->size);
        }
    }
    return adler;
}

static bool resolve(Split *split)
{
    resolve_tails(split);
    fv_parallel_for(split->buffers.taken, resolve_buffer, split);
    return adler_of(split) == fv_be32(split->stream + split->stream_size - FV_ADLER_BYTES);
}

bool fv_split_inflate(FvPool *pool, uint8_t *output, size_t size, const FvPngImageData *data,
                      int slices)
{
    FvSliceBuffer *buffers = fv_pool_alloc(pool, fv_split_scratch(data, size, slices));
    if (!buffers)
        return false;
    Split split = {.stream_size = data->size, .slice_count = slices};
    split.output = output;
    split.buffers.buffers = buffers;
    split.buffers.capacity = buffer_capacity(size, slices);
    split.slices = (FvSlice *)(buffers + split.buffers.capacity);
    split.stream = (uint8_t *)(split.slices + slices);
    bool ok = join_chunks(split.stream, data->chunks) && cut_slices(&split) &&
              inflate_slices(&split, size) && resolve(&split);
    fv_pool_free(pool, buffers);
    return ok;
}
