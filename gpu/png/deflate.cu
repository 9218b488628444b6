/* Deflates scanlines, with a block of threads for each band (see backend/codec/deflate.h). It
 * parses the band, builds a code for it, and packs the bits into the band's slot. The chain of
 * steps within a band bounds it: a 4k image has only three bands for each multiprocessor. */
#include "gpu/png/parse.cuh"

#include "backend/codec/huffman.h"

namespace png
{
namespace
{

constexpr int BATCH = 8; /* items that a thread loads at once */

struct alignas(BATCH * sizeof(Item)) Batch {
    Item items[BATCH];
};

__host__ __device__ int segment_bytes(Bands bands)
{
    return FV_ROUND_UP(FV_DIV_UP(bands.bytes, SEGMENTS), WARP);
}

/* The items that one thread packs. */
struct Portion {
    const Batch *batches;
    int count;

    template <typename Action> __device__ void encode(const FvBits *words, Action action) const
    {
        for (int done = 0; done < count; done += BATCH) {
            Batch batch = batches[done / BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                if (done + i < count)
                    action(fv_encode_symbol(words, symbol_of(batch.items[i])));
            }
        }
    }
};

__device__ Portion portion_of(Band band, int segment_items)
{
    int most = FV_ROUND_UP(FV_DIV_UP(segment_items, WARP), BATCH);
    int first = threadIdx.x % WARP * most;
    return {(const Batch *)(band.items + threadIdx.x / WARP * band.segment + first),
            FV_MIN(most, segment_items - first)};
}

/* Writes into zeroed words, of which it may share the first and the last with other threads. */
struct BitWriter {
    uint32_t *word;
    uint64_t bits;
    int count;
    bool shares_word;

    __device__ BitWriter(uint32_t *slot, uint32_t offset)
        : word(slot + offset / 32), bits(0), count(offset % 32), shares_word(true)
    {
    }

    __device__ void put(FvBits more)
    {
        bits |= (uint64_t)more.value << count;
        count += more.count;
        if (count < 32)
            return;
        if (shares_word)
            atomicOr(word, (uint32_t)bits);
        else
            *word = (uint32_t)bits;
        shares_word = false;
        word++;
        bits >>= 32;
        count -= 32;
    }

    __device__ void finish() const
    {
        if (bits)
            atomicOr(word, (uint32_t)bits);
    }
};

/* A byte counts in Adler-32's upper half once for itself and once for each byte after it. */
__device__ void sum_for_adler(Block *block, Band band, size_t bytes_after)
{
    uint32_t sum = 0;
    uint32_t weighted_sum = 0; /* 128 bytes at a weight under 65,536 fit */
    for (int at = threadIdx.x; at < band.size; at += BAND_THREADS) {
        sum += band.bytes[at];
        weighted_sum += band.bytes[at] * (uint32_t)(band.size - at);
    }
    sum = block_prefix_sum<BAND_THREADS>(sum).total % FV_ADLER_MODULUS;
    weighted_sum = block_prefix_sum<BAND_THREADS>(weighted_sum % FV_ADLER_MODULUS).total;
    if (threadIdx.x == 0) {
        block->sum = sum;
        block->weighted_sum =
            (weighted_sum + bytes_after % FV_ADLER_MODULUS * sum) % FV_ADLER_MODULUS;
    }
}

__device__ void build_code(FvCode *code, FvBits *words)
{
    int symbol = threadIdx.x;
    __syncthreads();
    if (symbol < FV_SYMBOLS)
        fv_code_sort(code, symbol);
    __syncthreads();
    if (symbol == 0 || symbol == FV_FIRST_DISTANCE)
        fv_code_grow(code, symbol);
    __syncthreads();
    if (symbol == 0 || symbol == FV_FIRST_DISTANCE)
        fv_code_words(code, words, symbol);
    else if (symbol == BAND_THREADS - 1)
        fv_code_describe(code);
    __syncthreads();
}

__device__ uint32_t write_stored(uint8_t *slot, Band band)
{
    if (threadIdx.x < FV_STORED_HEADER)
        slot[threadIdx.x] = fv_stored_header(band.size, threadIdx.x);
    for (int at = threadIdx.x; at < band.size; at += BAND_THREADS)
        slot[FV_STORED_HEADER + at] = band.bytes[at];
    return FV_STORED_HEADER + band.size;
}

/* Returns the block's size. */
__device__ uint32_t write_block(uint8_t *slot, Band band, Portion portion, const FvCode *code,
                                const FvBits *words)
{
    uint32_t own_bits = 0;
    portion.encode(words, [&](FvBits bits) { own_bits += bits.count; });
    Span<uint32_t> span = block_prefix_sum<BAND_THREADS>(own_bits);
    uint32_t size = fv_joined_size(code->header_bits + span.total + words[FV_END_OF_BLOCK].count);
    if (size >= (uint32_t)(FV_STORED_HEADER + band.size))
        return write_stored(slot, band);

    auto *stream = (uint32_t *)slot;
    for (uint32_t i = threadIdx.x; i < FV_DIV_UP(size, 4); i += BAND_THREADS)
        stream[i] = i < FV_MAX_HEADER_WORDS ? code->header[i] : 0;
    __syncthreads();
    BitWriter out(stream, code->header_bits + span.start);
    portion.encode(words, [&](FvBits bits) { out.put(bits); });
    if (threadIdx.x == BAND_THREADS - 1) {
        out.put(words[FV_END_OF_BLOCK]);
        BitWriter joint(stream, 8 * (size - 4));
        joint.put({FV_EMPTY_STORED, 32});
        joint.finish();
    }
    out.finish();
    return size;
}

DEVICE void deflate_bands(uint8_t *slots, Block *blocks, Item *items, FvBytes scanlines,
                          Bands bands, int step, int pitch)
{
    __shared__ uint32_t table[1 << TABLE_BITS];
    __shared__ uint8_t prices[256];
    __shared__ FvCode code;
    __shared__ FvBits words[FV_SYMBOLS];
    size_t start = (size_t)blockIdx.x * bands.bytes;
    Item *own_items = items + (size_t)blockIdx.x * SEGMENTS * segment_bytes(bands);
    Band band = {scanlines.data + start,
                 own_items,
                 segment_bytes(bands),
                 (int)FV_MIN(scanlines.size - start, (size_t)bands.bytes),
                 (int)FV_MIN(start, (size_t)FV_DEFLATE_WINDOW),
                 step,
                 pitch};

    for (size_t i = threadIdx.x; i < sizeof code / sizeof(uint32_t); i += BAND_THREADS)
        ((uint32_t *)&code)[i] = 0;
    sum_for_adler(&blocks[blockIdx.x], band, scanlines.size - start - band.size);
    if (threadIdx.x == 0)
        code.counts[FV_END_OF_BLOCK] = 1;
    set_prices(band, prices, table);
    find_hints(band, table);
    Portion portion = portion_of(band, parse_segment(band, prices, code.counts));
    build_code(&code, words);
    uint32_t size =
        write_block(slots + (size_t)blockIdx.x * bands.slot_bytes, band, portion, &code, words);
    if (threadIdx.x == 0)
        blocks[blockIdx.x].size = size;
}

} // namespace

/* The time grows with a band's size, and the file with their number, so both grow alike. An hd
 * photo gets 128, which is about one for each multiprocessor of a large GPU. */
Bands bands_for(size_t scanline_bytes)
{
    int bytes = (int)sqrt(384.0 * (double)scanline_bytes);
    bytes = FV_CLAMP(bytes, (int)FV_LEAST_BAND_BYTES, (int)FV_BAND_BYTES);
    return {FV_DIV_UP(scanline_bytes, bytes), bytes,
            FV_ROUND_UP(FV_STORED_HEADER + bytes + (int)SPARE_BYTES, 16)};
}

size_t deflate_scratch(size_t scanline_bytes)
{
    Bands bands = bands_for(scanline_bytes);
    return bands.count * SEGMENTS * segment_bytes(bands) * sizeof(Item);
}

void deflate(FvStream *s, uint8_t *slots, Block *blocks, FvBytes scanlines, FvImage shape)
{
    Bands bands = bands_for(scanlines.size);
    Scratch<Item> items(s, deflate_scratch(scanlines.size) / sizeof(Item));
    int step = fv_png_pixel_bytes(shape);
    size_t pitch = fv_png_row_bytes(shape) + 1;
    launch_shareable<deflate_bands, BAND_THREADS, 2>(
        s, {dim3(bands.count), dim3(BAND_THREADS)}, slots, blocks, items.get(), scanlines, bands,
        step > 1 ? step : 0, pitch <= FV_DEFLATE_WINDOW ? (int)pitch : 0);
}

} // namespace png
