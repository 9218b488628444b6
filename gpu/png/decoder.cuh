/* Decoding tables for one deflate block's code, in shared memory. Only runs.cu includes this. */
#pragma once

#include "gpu/png/inflate.cuh"

namespace png
{

enum Kind { LITERAL, COPY, END, INVALID };

/* What a code word says, in one load. */
struct Entry {
    uint32_t packed;

    DEVICE Entry of(Kind kind, uint32_t base, uint32_t extra_bits, uint32_t word_bits)
    {
        return {base << 16 | kind << 14 | word_bits << 8 | (word_bits + extra_bits)};
    }

    __device__ Kind kind() const
    {
        return (Kind)(packed >> 14 & 3);
    }

    __device__ uint32_t size() const /* in bits, with the extra ones */
    {
        return packed & 0xFF;
    }

    __device__ uint32_t value(uint32_t bits) const
    {
        return (packed >> 16) + ((bits & ((1U << size()) - 1)) >> (packed >> 8 & 15));
    }
};

/* The reverse of fv_split_value. */
DEVICE Entry copy_entry(uint32_t index, int precision, uint32_t least, int word_bits)
{
    int shift = FV_MAX((int)(index >> precision) - 1, 0);
    return Entry::of(COPY, least + ((index - (shift << precision)) << shift), shift, word_bits);
}

DEVICE Entry entry_of(int symbol, int word_bits)
{
    if (symbol < FV_END_OF_BLOCK)
        return Entry::of(LITERAL, symbol, 0, word_bits);
    if (symbol == FV_END_OF_BLOCK)
        return Entry::of(END, 0, 0, word_bits);
    if (symbol < FV_FIRST_DISTANCE - 1)
        return copy_entry(symbol - FV_FIRST_LENGTH, 2, 3, word_bits);
    if (symbol == FV_FIRST_DISTANCE - 1)
        return Entry::of(COPY, FV_MAX_MATCH, 0, word_bits);
    if (symbol >= FV_LITERAL_CODES && symbol < FV_LITERAL_CODES + FV_DISTANCES)
        return copy_entry(symbol - FV_LITERAL_CODES, 1, 1, word_bits);
    return Entry::of(INVALID, 0, 0, word_bits);
}

/* The symbols from FIRST on. Words of up to FAST_BITS are looked up, and the rest searched for. */
template <int FIRST, int SIZE, int FAST_BITS> struct Alphabet {
    Entry fast[1 << FAST_BITS]; /* zero for a longer word */
    Entry sorted[SIZE];         /* in the order of their words */
    /* For each length: the words of it, and those and the code space before it. */
    uint32_t counts[FV_MAX_CODE_BITS + 1], ranks[FV_MAX_CODE_BITS + 2],
        spaces[FV_MAX_CODE_BITS + 2];

    __device__ Entry search(uint32_t bits, int shortest, int longest, Entry otherwise) const
    {
        uint32_t point = __brev(bits) >> (32 - FV_MAX_CODE_BITS);
        for (int length = shortest; length <= longest; length++) {
            if (point < spaces[length + 1])
                return sorted[ranks[length] +
                              ((point - spaces[length]) >> (FV_MAX_CODE_BITS - length))];
        }
        return otherwise;
    }

    __device__ const Entry *fast_entry(uint32_t bits) const
    {
        return &fast[bits % (1 << FAST_BITS)];
    }

    __device__ Entry long_entry(uint32_t bits) const
    {
        return search(bits, FAST_BITS + 1, FV_MAX_CODE_BITS, Entry::of(INVALID, 0, 0, 1));
    }

    /* By all threads. The lengths take no more than the whole code space. */
    __device__ void build(const uint8_t *lengths)
    {
        if (threadIdx.x <= FV_MAX_CODE_BITS)
            counts[threadIdx.x] = 0;
        __syncthreads();
        for (int symbol = FIRST + threadIdx.x; symbol < FIRST + SIZE; symbol += blockDim.x)
            atomicAdd(&counts[lengths[symbol]], 1U);
        __syncthreads();
        if (threadIdx.x == 0) {
            ranks[1] = spaces[1] = 0;
            for (int length = 1; length <= FV_MAX_CODE_BITS; length++) {
                ranks[length + 1] = ranks[length] + counts[length];
                spaces[length + 1] =
                    spaces[length] + (counts[length] << (FV_MAX_CODE_BITS - length));
            }
        }
        __syncthreads();
        for (int symbol = FIRST + threadIdx.x; symbol < FIRST + SIZE; symbol += blockDim.x) {
            int length = lengths[symbol];
            if (length == 0)
                continue;
            uint32_t rank = ranks[length];
            for (int before = FIRST; before < symbol; before++)
                rank += lengths[before] == length;
            sorted[rank] = entry_of(symbol, length);
        }
        __syncthreads();
        for (int bits = threadIdx.x; bits < 1 << FAST_BITS; bits += blockDim.x)
            fast[bits] = search(bits, 1, FAST_BITS, {0});
        __syncthreads();
    }
};

struct Decoder {
    uint8_t lengths[FV_ALL_CODES];
    Alphabet<0, FV_LITERAL_CODES, 11> literals;
    Alphabet<FV_LITERAL_CODES, FV_ALL_CODES - FV_LITERAL_CODES, 8> distances;

    __device__ Entry decode(uint32_t bits, bool is_distance) const
    {
        Entry decoded = *(is_distance ? distances.fast_entry(bits) : literals.fast_entry(bits));
        if (decoded.packed)
            return decoded;
        return is_distance ? distances.long_entry(bits) : literals.long_entry(bits);
    }

    DEVICE uint8_t fixed_length(int symbol)
    {
        if (symbol >= FV_LITERAL_CODES)
            return 5;
        return symbol < 144 || symbol >= 280 ? 8 : symbol < 256 ? 9 : 7;
    }

    /* By all threads. Without lengths, it is the fixed code. */
    __device__ void build(const uint8_t *own_lengths)
    {
        for (int symbol = threadIdx.x; symbol < FV_ALL_CODES; symbol += blockDim.x)
            lengths[symbol] = own_lengths ? own_lengths[symbol] : fixed_length(symbol);
        literals.build(lengths);
        distances.build(lengths);
    }
};

} // namespace png
