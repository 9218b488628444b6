/* Huffman coding with a thread for each block. A tile of blocks packs its codes in shared memory,
 * learns from the tiles before it at which bit they begin, and so which of its bytes need stuffing,
 * and then likewise where its bytes go. Both are prefix sums by decoupled look-back. */
#include "gpu/jpeg/encoder.cuh"

#include "backend/codec/huffman.h"
#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/runtime/shareable.cuh"

namespace jpeg
{
namespace
{

constexpr int LONGEST_CODE = 16;
constexpr int TILE = 128;
constexpr int MAX_BLOCK_WORDS = 53; /* 64 codes, with values of 10 bits and one of 11 */

struct Table {
    uint32_t codes[SYMBOLS];                    /* the bits, above a byte for their length */
    uint8_t definition[LONGEST_CODE + SYMBOLS]; /* as the file has it */
    int definition_size;
};

/* What a tile tells those after it. Each is 0 until then. */
struct Link {
    uint64_t bits, bytes; /* a sum, above one of these: */
    enum { OF_THIS_TILE = 1, THROUGH_THIS_TILE = 2, FLAG_BITS = 2 };
    uint64_t tail; /* its last 8 bits, below a 1 */
};

/* Zeroed at first. The links and the blocks follow it. */
struct alignas(16) Common {
    Count counts[TABLES * SYMBOLS];
    Table tables[TABLES];
    unsigned tiles_begun;
};

struct Work {
    Common *common;
    Link *links;
    QuantizedBlock *blocks;
    size_t block_count;
    int mcu_blocks, channels;
    uint8_t *out;
    size_t room, *size;

    __host__ __device__ int table_count() const
    {
        return channels == 1 ? 2 : TABLES;
    }
};

/* ---- The tables ---- */

/* A block for each table, and a thread for each symbol. No code may be all ones, so a rarest symbol
 * is made up to take that one. It is number 0, and the real ones count from 1. */
DEVICE void build_tables(Common *common)
{
    __shared__ uint32_t weights[SYMBOLS], sorted[SYMBOLS], nodes[SYMBOLS], of_length[LONGEST_CODE];
    __shared__ uint8_t lengths[SYMBOLS];
    int own = (int)threadIdx.x;
    Count count = own ? common->counts[blockIdx.x * SYMBOLS + own - 1] : 1;
    while (__syncthreads_or(count >> (32 - FV_SORT_KEY_SHIFT) != 0))
        count = FV_DIV_UP(count, 2);
    weights[own] = (uint32_t)count;
    if (own < LONGEST_CODE)
        of_length[own] = 0;
    int used = __syncthreads_count(count > 0);
    fv_huffman_sort(sorted, weights, SYMBOLS, own);
    __syncthreads();
    if (own == 0)
        fv_huffman_lengths(lengths, nodes, sorted + SYMBOLS - used, used, LONGEST_CODE);
    __syncthreads();

    /* From here a thread has a rank, from the commonest symbol on. Codes are canonical: read as
     * fractions of 2^16, each begins where the one before it ends. */
    int number = (int)(sorted[SYMBOLS - 1 - own] % (1 << FV_SORT_KEY_SHIFT));
    int length = own < used - 1 ? lengths[number] : 0;
    if (length)
        atomicAdd(&of_length[length - 1], 1);
    int start = block_prefix_sum<SYMBOLS>(1 << (LONGEST_CODE - length)).start;
    Table &table = common->tables[blockIdx.x];
    if (own < LONGEST_CODE)
        table.definition[own] = (uint8_t)of_length[own];
    if (own == 0)
        table.definition_size = LONGEST_CODE + used - 1;
    if (length) {
        table.definition[LONGEST_CODE + own] = (uint8_t)(number - 1);
        table.codes[number - 1] = (uint32_t)(start >> (LONGEST_CODE - length) << 8 | length);
    }
}

/* ---- The codes ---- */

DEVICE uint64_t once_set(const uint64_t &word)
{
    uint64_t value;
    while (!(value = *(const volatile uint64_t *)&word))
        __nanosleep(20);
    return value;
}

DEVICE void publish(uint64_t &word, uint64_t value)
{
    *(volatile uint64_t *)&word = value;
}

/* The sum of `value` over the tiles before this one. All threads call it, with the same value. */
template <uint64_t Link::*SUM> DEVICE uint64_t look_back(Link *links, int tile, uint64_t value)
{
    __shared__ uint64_t result;
    int lane = (int)threadIdx.x;
    if (lane == 0)
        publish(links[tile].*SUM, value << Link::FLAG_BITS | Link::OF_THIS_TILE);
    if (lane < WARP) {
        uint64_t sum = 0;
        unsigned complete = 0;
        for (int other = tile - 1 - lane; !complete; other -= WARP) {
            uint64_t word =
                other < 0 ? (uint64_t)Link::THROUGH_THIS_TILE : once_set(links[other].*SUM);
            complete = __ballot_sync(ALL_LANES, word & Link::THROUGH_THIS_TILE);
            sum += complete & ((1U << lane) - 1) ? 0 : word >> Link::FLAG_BITS;
        }
        sum = __shfl_sync(ALL_LANES, warp_prefix_sum(sum), WARP - 1);
        if (lane == 0) {
            publish(links[tile].*SUM, (sum + value) << Link::FLAG_BITS | Link::THROUGH_THIS_TILE);
            result = sum;
        }
    }
    __syncthreads();
    return result;
}

/* Adds bits to zeroed words that other threads write too, the first bit at the top. */
struct BitWriter {
    uint32_t *word;
    int count; /* of bits that are pending, or that come before ours in the word */
    uint64_t pending = 0;

    __device__ void put(uint32_t bits, int length)
    {
        pending = pending << length | bits;
        count += length;
        if (count >= 32) {
            count -= 32;
            atomicOr(word++, (uint32_t)(pending >> count));
        }
    }

    __device__ void flush() const
    {
        atomicOr(word, (uint32_t)(pending << (32 - count)));
    }
};

/* Packs the tile's codes from words[1] on, and gives their number of bits. */
DEVICE int pack_codes(uint32_t *words, const Work &work, int tile)
{
    constexpr int PADDING = 7; /* ones, which complete the last byte if there is one to complete */
    __shared__ uint32_t codes[TABLES * SYMBOLS];
    size_t index = (size_t)tile * TILE + threadIdx.x;
    bool exists = index < work.block_count, is_last = index + 1 == work.block_count;
    const QuantizedBlock *block = &work.blocks[exists ? index : 0];
    uint64_t nonzeros = QuantizedBlock(*block).nonzeros();
    for (unsigned i = threadIdx.x; i < TABLES * SYMBOLS; i += TILE)
        codes[i] = work.common->tables[i / SYMBOLS].codes[i % SYMBOLS];
    __syncthreads();

    bool is_chroma = work.channels > 1 && (int)(index % work.mcu_blocks) >= work.mcu_blocks - 2;
    const uint32_t *own_codes = codes + 2 * is_chroma * SYMBOLS;
    int bits = is_last ? PADDING : 0;
    if (exists)
        for_each_symbol(block, nonzeros, [&](bool is_ac, int symbol, uint32_t) {
            bits += (int)(own_codes[is_ac * SYMBOLS + symbol] & UINT8_MAX) + (symbol & 15);
        });
    Span<int> span = block_prefix_sum<TILE>(bits);
    for (int i = (int)threadIdx.x; i <= span.total / 32 + 2; i += TILE)
        words[i] = 0;
    __syncthreads();

    if (exists) {
        BitWriter writer = {words + 1 + span.start / 32, span.start % 32};
        for_each_symbol(block, nonzeros, [&](bool is_ac, int symbol, uint32_t value) {
            uint32_t code = own_codes[is_ac * SYMBOLS + symbol];
            writer.put(code >> 8 << (symbol & 15) | value, (int)(code & UINT8_MAX) + (symbol & 15));
        });
        if (is_last)
            writer.put((1 << PADDING) - 1, PADDING);
        writer.flush();
    }
    __syncthreads();
    return span.total;
}

/* The bytes of the scan that end in one tile, before stuffing. The first `lead` bits are the last
 * of the tile before, and lie in words[0]. */
struct Bytes {
    const uint32_t *words;
    int lead, count;

    /* The four from `first` on, which is a multiple of 4, with zeros past the end. */
    __device__ uint32_t four(int first) const
    {
        if (first >= count)
            return 0;
        uint32_t word = __funnelshift_r(words[first / 4 + 1], words[first / 4], lead);
        return count - first >= 4 ? word : word & ~(UINT32_MAX >> 8 * (count - first));
    }

    __device__ int stuffing_in_four(int first) const
    {
        uint32_t word = four(first);
        return __popc(((word & 0x7f7f7f7f) + 0x01010101) & word & 0x80808080);
    }
};

/* Stuffs the bytes and writes them to `out`, in whole vectors where it can: they cross the bus. */
DEVICE void write_stuffed(uint8_t *out, Bytes bytes)
{
    constexpr int EACH = 16, VECTOR = sizeof(uint4);
    __shared__ uint4 vectors[2 * TILE * EACH / VECTOR + 1];
    uint8_t *staged = (uint8_t *)vectors;
    for (int base = 0; base < bytes.count; base += TILE * EACH) {
        int first = base + (int)threadIdx.x * EACH, own = FV_CLAMP(bytes.count - first, 0, EACH);
        int size = own;
        for (int i = 0; i < EACH; i += 4)
            size += bytes.stuffing_in_four(first + i);
        Span<int> span = block_prefix_sum<TILE>(size);

        int start = (int)((uintptr_t)out % VECTOR), end = start + span.total;
        uint8_t *at = staged + start + span.start;
        for (int i = 0; i < own; i++) {
            uint8_t byte = (uint8_t)(bytes.four(first + (i & ~3)) >> (24 - i % 4 * 8));
            *at++ = byte;
            if (byte == 0xff)
                *at++ = 0;
        }
        __syncthreads();

        int whole_start = FV_MIN(FV_ROUND_UP(start, VECTOR), end);
        int whole_end = FV_MAX(end / VECTOR * VECTOR, whole_start);
        for (int i = whole_start + (int)threadIdx.x * VECTOR; i < whole_end; i += TILE * VECTOR)
            *(uint4 *)(out + (i - start)) = vectors[i / VECTOR];
        if (int i = start + (int)threadIdx.x; i < whole_start)
            out[i - start] = staged[i];
        if (int i = whole_end + (int)threadIdx.x; i < end)
            out[i - start] = staged[i];
        out += span.total;
    }
}

DEVICE int tables_size(const Work &work)
{
    int size = 4;
    for (int i = 0; i < work.table_count(); i++)
        size += 1 + work.common->tables[i].definition_size;
    return size;
}

DEVICE int scan_header_size(const Work &work)
{
    return 8 + 2 * work.channels;
}

DEVICE void write_headers(const Work &work)
{
    int own = (int)threadIdx.x, length = tables_size(work) - 2;
    uint8_t *at = work.out;
    if (own < 4)
        at[own] = (uint8_t)((0xffc40000 | (uint32_t)length) >> (24 - 8 * own));
    at += 4;
    for (int i = 0; i < work.table_count(); i++) {
        const Table &table = work.common->tables[i];
        for (int j = own; j <= table.definition_size; j += TILE)
            at[j] = j ? table.definition[j - 1] : (uint8_t)(i % 2 << 4 | i / 2);
        at += 1 + table.definition_size;
    }
    const char *scan_header = work.channels == 1 ? "\xff\xda\0\x08\1\1\0\0\x3f\0"
                                                 : "\xff\xda\0\x0c\3\1\0\2\x11\3\x11\0\x3f\0";
    if (own < scan_header_size(work))
        at[own] = (uint8_t)scan_header[own];
}

/* Tiles are numbered as they begin, so none waits for one that has yet to. */
DEVICE void write_scan(const Work &work)
{
    __shared__ uint32_t words[TILE * MAX_BLOCK_WORDS + 4];
    __shared__ int tile;
    if (threadIdx.x == 0)
        tile = (int)atomicAdd(&work.common->tiles_begun, 1);
    size_t header_size = tables_size(work) + scan_header_size(work);
    __syncthreads();

    int bits = pack_codes(words, work, tile);
    if (threadIdx.x == TILE - 1) {
        uint32_t last = __funnelshift_l(words[bits / 32 + 1], words[bits / 32], bits % 32);
        publish(work.links[tile].tail, 0x100 | (last & UINT8_MAX));
        words[0] = tile ? (uint32_t)once_set(work.links[tile - 1].tail) : 0;
    }
    int lead = (int)(look_back<&Link::bits>(work.links, tile, bits) % 8);
    Bytes bytes = {words, lead, (lead + bits) / 8};

    int stuffing = 0;
    for (int first = 4 * (int)threadIdx.x; first < bytes.count; first += 4 * TILE)
        stuffing += bytes.stuffing_in_four(first);
    int size = bytes.count + block_prefix_sum<TILE>(stuffing).total;
    size_t start = header_size + look_back<&Link::bytes>(work.links, tile, size);
    size_t end = start + size + 2;

    bool ends_file = (size_t)(tile + 1) * TILE >= work.block_count && threadIdx.x == 0;
    if (ends_file)
        *work.size = end;
    if (end > work.room)
        return;
    if (tile == 0)
        write_headers(work);
    write_stuffed(work.out + start, bytes);
    if (ends_file) {
        work.out[end - 2] = 0xff;
        work.out[end - 1] = 0xd9;
    }
}

size_t block_count(FvImage src, const FvJpegSettings *settings)
{
    return fv_jpeg_coefficient_count(src, settings) / FV_JPEG_BLOCK;
}

size_t zeroed_bytes(size_t blocks)
{
    return FV_ROUND_UP(sizeof(Common) + FV_DIV_UP(blocks, TILE) * sizeof(Link), 128);
}

} // namespace

size_t encode_scratch(FvImage src, const FvJpegSettings *settings)
{
    size_t blocks = block_count(src, settings);
    return zeroed_bytes(blocks) + blocks * sizeof(QuantizedBlock);
}

void encode(FvStream *s, uint8_t *out, size_t room, size_t *size, FvImage src,
            const FvJpegSettings *settings)
{
    size_t blocks = block_count(src, settings);
    Scratch<uint8_t> memory(s, encode_scratch(src, settings));
    if (fv_failed(s->error))
        return;
    Work work = {};
    work.common = (Common *)memory.get();
    work.links = (Link *)(work.common + 1);
    work.blocks = (QuantizedBlock *)(memory.get() + zeroed_bytes(blocks));
    work.block_count = blocks;
    work.mcu_blocks = settings->halves_chroma ? 6 : src.channels;
    work.channels = src.channels;
    work.out = out;
    work.room = room;
    work.size = size;
    gpu_clear(s, memory.get(), zeroed_bytes(blocks));
    transform(s, work.blocks, work.common->counts, src, *settings);
    launch_shareable<build_tables, SYMBOLS>(s, {dim3(work.table_count()), dim3(SYMBOLS)},
                                            work.common);
    launch_shareable<write_scan, TILE>(s, grid_for(blocks, TILE), work);
}

} // namespace jpeg
