/* One thread's way through the Huffman codes of one chunk. */
#pragma once

#include "gpu/jpeg/stages.cuh"

namespace jpeg
{

/* Where a chunk's first code begins, and which block of an MCU and coefficient it is for, a byte
 * each. An interval begins at 0. */
using State = uint32_t;

/* What a stretch of codes adds: a signed sum of DC differences for each component, and above those
 * the blocks that it ends. One addition takes them all, since a true DC level fits its field. */
using Sums = uint64_t;
constexpr int DC_FIELD = 13;
constexpr int DC_BIAS = 1 << (DC_FIELD - 1);
constexpr Sums ONE_BLOCK = Sums(1) << 3 * DC_FIELD;
constexpr Sums DC_BIASES = DC_BIAS * (1 + (Sums(1) << DC_FIELD) + (Sums(1) << 2 * DC_FIELD));

DEVICE int dc_level(Sums sums, int component)
{
    return (int)((sums + DC_BIASES) >> DC_FIELD * component & (2 * DC_BIAS - 1)) - DC_BIAS;
}

DEVICE int blocks_ended(Sums sums)
{
    return (int)((sums + DC_BIASES) / ONE_BLOCK);
}

/* The Huffman tables, in shared memory. */
struct Codes {
    alignas(16) uint16_t entries[4 * FV_JPEG_CODES];

    __device__ void load(const FvJpegScan &scan)
    {
        for (size_t i = threadIdx.x; i < sizeof(Codes) / sizeof(uint4); i += blockDim.x)
            ((uint4 *)entries)[i] = ((const uint4 *)scan.packed)[i];
        __syncthreads();
    }
};

struct Symbol {
    int component;
    int position; /* in zigzag order; past the block where there is no coefficient */
    int value;
    bool is_faulty;
};

struct Cursor {
    int bit, end_bit, block, position;
    Sums sums;

    __device__ Cursor(const FvJpegScan &scan, int chunk, State state, Sums start)
        : bit((int)(state & 255)), end_bit(8 * scan.chunk_bytes), block((int)(state >> 8 & 255)),
          position((int)(state >> 16)), sums(start), table(table_of(scan, block, position > 0)),
          words((const uint32_t *)(scan.packed + fv_jpeg_chunks_offset(&scan) +
                                   (size_t)chunk * scan.chunk_bytes)),
          high(swapped(words[0])), low(swapped(words[1])), ahead(words[2])
    {
    }

    /* For the next chunk, once `bit` has passed this one. */
    __device__ State state() const
    {
        return (State)(bit - end_bit) | (State)block << 8 | (State)position << 16;
    }

    /* Passes one code with its value. What the caller does not use of it costs nothing. */
    __device__ Symbol step(const FvJpegScan &scan, const Codes &codes)
    {
        uint32_t bits = window();
        int next_block = block + 1 < scan.mcu_blocks ? block + 1 : 0;
        int table_within = table_of(scan, block, true),
            table_after = table_of(scan, next_block, false);
        int entry = codes.entries[table + fv_jpeg_code_index((int)(bits >> 16))];
        int length = entry & 31, advance = entry >> FV_JPEG_ADVANCE_AT;
        int value = value_of(bits, length, entry >> FV_JPEG_VALUE_BITS_AT & 15);
        int component = FV_MAX(block + 1 - scan.luma_across * scan.luma_down, 0);
        int next = position + advance;
        bool ends = next >= FV_JPEG_BLOCK;

        sums += ((Sums)(int64_t)(position ? 0 : value) << DC_FIELD * component) +
                (ends ? ONE_BLOCK : 0);
        table = ends ? table_after : table_within;
        block = ends ? next_block : block;
        position = ends ? 0 : next;
        drop(length);
        return {component, next - 1, value,
                next > FV_JPEG_BLOCK && advance != FV_JPEG_END_OF_BLOCK};
    }

    /* Goes to where a flat MCU begins, if one does so soon that the chunk may lie in a run. */
    __device__ bool find_flat_mcu(const FvJpegScan &scan)
    {
        while (bit < scan.flat_bits && !sees_flat_mcu(scan))
            drop(1);
        return bit < scan.flat_bits;
    }

    /* Passes the flat MCUs that come next in the chunk, in one step each and unsummed. */
    __device__ void skip_flat_mcus(const FvJpegScan &scan)
    {
        while ((block | position) == 0 && bit + scan.flat_bits < end_bit && sees_flat_mcu(scan))
            drop(scan.flat_bits);
    }

  private:
    int table; /* for the next code; both choices are ready before its look-up returns */
    const uint32_t *words;
    uint32_t high, low; /* the word that holds `bit`, and the next */
    uint32_t ahead;     /* one more, loaded early and not yet swapped */

    DEVICE int table_of(const FvJpegScan &scan, int block, bool is_ac)
    {
        unsigned is_second = scan.second_tables >> (is_ac ? 8 + block : block) & 1;
        return (int)(2 * is_ac + is_second) * FV_JPEG_CODES;
    }

    DEVICE uint32_t swapped(uint32_t word)
    {
        return __byte_perm(word, 0, 0x0123);
    }

    /* A value that begins with a 0 is negative. */
    DEVICE int value_of(uint32_t bits, int length, int value_bits)
    {
        int most = (1 << value_bits) - 1;
        int stored = (int)(bits >> (32 - length)) & most;
        return stored > most / 2 ? stored : stored - most;
    }

    __device__ uint32_t window() const
    {
        return __funnelshift_l(low, high, bit);
    }

    __device__ bool sees_flat_mcu(const FvJpegScan &scan) const
    {
        return scan.flat_bits && (window() ^ scan.flat_codes) >> (32 - scan.flat_bits) == 0;
    }

    __device__ void drop(int count)
    {
        bool leaves_word = (bit & 31) + count >= 32;
        bit += count;
        high = leaves_word ? low : high;
        low = leaves_word ? swapped(ahead) : low;
        if (leaves_word)
            ahead = words[(bit >> 5) + 2];
    }
};

} // namespace jpeg
