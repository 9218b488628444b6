/* The baseline encoder, which is three kernels: one makes the coefficients and counts their
 * symbols, one builds the Huffman tables, and one writes the codes into the host's memory. */
#pragma once

#include "gpu/runtime/launch.cuh"

#include "backend/codec/jpeg_stages.h"

namespace jpeg
{

/* As backend/codec/jpeg_stages.h describes them. */
void encode(FvStream *s, uint8_t *out, size_t room, size_t *size, FvImage src,
            const FvJpegSettings *settings);
size_t encode_scratch(FvImage src, const FvJpegSettings *settings);

constexpr int SYMBOLS = 256;
constexpr int TABLES = 4; /* DC and AC for luma, and then for chroma */

using Count = unsigned long long;

/* A block's quantized coefficients in zigzag order, two to a word. The first is the difference from
 * its component's last DC level. */
union alignas(16) QuantizedBlock {
    uint32_t pairs[FV_JPEG_BLOCK / 2];
    int16_t values[FV_JPEG_BLOCK]; /* for a block in memory; one in registers has `at` */

    __device__ int at(int place) const
    {
        return (int16_t)(pairs[place / 2] >> place % 2 * 16);
    }

    /* A bit for each coefficient. */
    __device__ uint64_t nonzeros() const
    {
        uint64_t mask = 0;
#pragma unroll
        for (int place = 0; place < FV_JPEG_BLOCK; place++)
            mask |= (uint64_t)(at(place) != 0) << place;
        return mask;
    }
};

/* Calls visit(is_ac, symbol, value) for each of its symbols. The low four bits of a symbol say how
 * many bits of `value` follow it. */
template <typename Visit>
DEVICE void for_each_symbol(const QuantizedBlock *block, uint64_t nonzeros, Visit visit)
{
    constexpr int END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xf0;
    auto visit_value = [&](bool is_ac, int zeros, int value) {
        int size = 32 - __clz(abs(value));
        visit(is_ac, zeros << 4 | size, (uint32_t)(value - (value < 0)) & ((1U << size) - 1));
    };
    visit_value(false, 0, block->values[0]);
    int last = 0;
    for (uint64_t rest = nonzeros & ~uint64_t(1); rest; rest &= rest - 1) {
        int place = __ffsll((long long)rest) - 1;
#pragma unroll 1
        for (; place - last > 16; last += 16)
            visit(true, SIXTEEN_ZEROS, 0U);
        visit_value(true, place - last - 1, block->values[place]);
        last = place;
    }
    if (last < FV_JPEG_BLOCK - 1)
        visit(true, END_OF_BLOCK, 0U);
}

/* Fills `blocks` in the order of the scan, and adds to the counts of each table's symbols. */
void transform(FvStream *s, QuantizedBlock *blocks, Count *counts, FvImage src,
               const FvJpegSettings &settings);

} // namespace jpeg
