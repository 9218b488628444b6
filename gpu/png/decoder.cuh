/* Decoding tables for one deflate block's code, in shared memory. Only runs.cu includes this. */
#pragma once

#include "gpu/png/inflate.cuh"

namespace png
{

enum Kind { LITERAL, COPY, END, NONSENSE };

/* What a code word says, in one load. */
struct Meaning {
    uint32_t packed;

    DEVICE Meaning of(Kind kind, uint32_t base, uint32_t extra_bits, uint32_t word_bits)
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
DEVICE Meaning copy_meaning(uint32_t index, int precision, uint32_t least, int word_bits)
{
    int shift = FV_MAX((int)(index >> precision) - 1, 0);
    return Meaning::of(COPY, least + ((index - (shift << precision)) << shift), shift, word_bits);
}

DEVICE Meaning meaning_of(int place, int word_bits)
{
    if (place < FV_END_OF_BLOCK)
        return Meaning::of(LITERAL, place, 0, word_bits);
    if (place == FV_END_OF_BLOCK)
        return Meaning::of(END, 0, 0, word_bits);
    if (place < FV_FIRST_DISTANCE - 1)
        return copy_meaning(place - FV_FIRST_LENGTH, 2, 3, word_bits);
    if (place == FV_FIRST_DISTANCE - 1)
        return Meaning::of(COPY, FV_MAX_MATCH, 0, word_bits);
    if (place >= FV_LITERAL_PLACES && place < FV_LITERAL_PLACES + FV_DISTANCES)
        return copy_meaning(place - FV_LITERAL_PLACES, 1, 1, word_bits);
    return Meaning::of(NONSENSE, 0, 0, word_bits);
}

/* The places from FIRST on. Words of up to FAST_BITS are looked up, and the rest searched for. */
template <int FIRST, int SIZE, int FAST_BITS> struct Alphabet {
    Meaning fast[1 << FAST_BITS]; /* zero for a longer word */
    Meaning sorted[SIZE];         /* in the order of their words */
    /* For each length: the words of it, and those and the code space before it. */
    uint32_t counts[FV_MAX_CODE_BITS + 1], ranks[FV_MAX_CODE_BITS + 2],
        spaces[FV_MAX_CODE_BITS + 2];

    __device__ Meaning search(uint32_t bits, int shortest, int longest, Meaning otherwise) const
    {
        uint32_t point = __brev(bits) >> (32 - FV_MAX_CODE_BITS);
        for (int length = shortest; length <= longest; length++) {
            if (point < spaces[length + 1])
                return sorted[ranks[length] +
                              ((point - spaces[length]) >> (FV_MAX_CODE_BITS - length))];
        }
        return otherwise;
    }

    __device__ Meaning decode(uint32_t bits) const
    {
        Meaning meaning = fast[bits % (1 << FAST_BITS)];
        return meaning.packed
                   ? meaning
                   : search(bits, FAST_BITS + 1, FV_MAX_CODE_BITS, Meaning::of(NONSENSE, 0, 0, 1));
    }

    /* By all threads. The lengths take no more than the whole code space. */
    __device__ void build(const uint8_t *lengths)
    {
        if (threadIdx.x <= FV_MAX_CODE_BITS)
            counts[threadIdx.x] = 0;
        __syncthreads();
        for (int place = FIRST + threadIdx.x; place < FIRST + SIZE; place += blockDim.x)
            atomicAdd(&counts[lengths[place]], 1U);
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
        for (int place = FIRST + threadIdx.x; place < FIRST + SIZE; place += blockDim.x) {
            int length = lengths[place];
            if (length == 0)
                continue;
            uint32_t rank = ranks[length];
            for (int before = FIRST; before < place; before++)
                rank += lengths[before] == length;
            sorted[rank] = meaning_of(place, length);
        }
        __syncthreads();
        for (int bits = threadIdx.x; bits < 1 << FAST_BITS; bits += blockDim.x)
            fast[bits] = search(bits, 1, FAST_BITS, {0});
        __syncthreads();
    }
};

struct Decoder {
    uint8_t lengths[FV_CODE_PLACES];
    Alphabet<0, FV_LITERAL_PLACES, 11> literals;
    Alphabet<FV_LITERAL_PLACES, FV_CODE_PLACES - FV_LITERAL_PLACES, 8> distances;

    DEVICE uint8_t fixed_length(int place)
    {
        if (place >= FV_LITERAL_PLACES)
            return 5;
        return place < 144 || place >= 280 ? 8 : place < 256 ? 9 : 7;
    }

    /* By all threads. Without lengths, it is the fixed code. */
    __device__ void build(const uint8_t *own_lengths)
    {
        for (int place = threadIdx.x; place < FV_CODE_PLACES; place += blockDim.x)
            lengths[place] = own_lengths ? own_lengths[place] : fixed_length(place);
        literals.build(lengths);
        distances.build(lengths);
    }
};

} // namespace png
