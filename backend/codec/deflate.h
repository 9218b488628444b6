/* The parts of a deflate (RFC 1951) encoder that the host and the GPU share.
 *
 * Both cut their input into bands, and write each as one block with a code of its own. A band may
 * refer to the bytes before it, but begins and ends on a byte, so that bands are written in
 * parallel and then only joined. None is marked as the last. */
#pragma once

#include "core/base.h"

enum {
    FV_DEFLATE_WINDOW = 32768,
    FV_MIN_MATCH = 4, /* that we look for */
    FV_MAX_MATCH = 258,
    FV_BAND_BYTES = 254 * FV_MAX_MATCH, /* fits one stored block */
    FV_LEAST_BAND_BYTES = 8192,         /* into which a GPU may cut a small image */
    FV_STORED_HEADER = 5,

    /* Both alphabets in one numbering: literals, the end, lengths, and then distances. */
    FV_END_OF_BLOCK = 256,
    FV_FIRST_LENGTH = 257,
    FV_FIRST_DISTANCE = 286,
    FV_DISTANCES = 30,
    FV_SYMBOLS = FV_FIRST_DISTANCE + FV_DISTANCES,

    FV_ZLIB_HEADER_BYTES = 2,
    FV_ADLER_BYTES = 4,
    FV_ADLER_MODULUS = 65521,
};

/* A band that would grow is stored as it is. */
static inline size_t fv_bands_bound(size_t size)
{
    return size + FV_DIV_UP(size, FV_LEAST_BAND_BYTES) * FV_STORED_HEADER;
}

/* Byte `at` of the header of a stored block. */
FV_FORMULA uint8_t fv_stored_header(uint32_t size, int at)
{
    return (uint8_t)((uint64_t)(size | ~size << 16) << 8 >> 8 * at);
}

/* A coded block is followed by an empty stored one, which is three zero bits, more up to the next
 * byte, and these. */
#define FV_EMPTY_STORED 0xFFFF0000U

FV_FORMULA uint32_t fv_joined_size(uint32_t block_bits)
{
    return FV_DIV_UP(block_bits + 3, 8) + 4;
}

FV_FORMULA int fv_floor_log2(uint32_t value)
{
#ifdef __CUDA_ARCH__
    return 31 - __clz((int)value);
#else
    return 31 - __builtin_clz(value);
#endif
}

FV_FORMULA int fv_trailing_zeros(uint64_t value)
{
#ifdef __CUDA_ARCH__
    return __ffsll((long long)value) - 1;
#else
    return __builtin_ctzll(value);
#endif
}

FV_FORMULA uint32_t fv_reverse_bits(uint32_t value)
{
#ifdef __CUDA_ARCH__
    return __brev(value);
#else
    value = (value & 0x55555555) << 1 | (value >> 1 & 0x55555555);
    value = (value & 0x33333333) << 2 | (value >> 2 & 0x33333333);
    return __builtin_bswap32((value & 0x0F0F0F0F) << 4 | (value >> 4 & 0x0F0F0F0F));
#endif
}

/* A literal is its byte, and a match is its distance above its length. */
typedef uint32_t FvToken;

FV_FORMULA FvToken fv_match(int length, int distance)
{
    return (uint32_t)distance << 16 | (uint32_t)length;
}

FV_FORMULA int fv_match_length(FvToken token)
{
    return (int)(token & 0xFFFF);
}

FV_FORMULA int fv_match_distance(FvToken token) /* 0 for a literal */
{
    return (int)(token >> 16);
}

/* Up to 32 bits of the stream, the first one lowest. */
typedef struct {
    uint32_t value;
    int count;
} FvBits;

typedef struct {
    int symbol;
    FvBits extra;
} FvSymbol;

/* Lengths and distances are coded like floats: an exponent and `precision` bits make the symbol. */
FV_FORMULA FvSymbol fv_split_value(int first_symbol, uint32_t value, int precision)
{
    int shift = fv_floor_log2(value | 1U << precision) - precision;
    FvSymbol split = {first_symbol + (shift << precision) + (int)(value >> shift),
                      {value & ((1U << shift) - 1), shift}};
    return split;
}

FV_FORMULA FvSymbol fv_length_symbol(int length)
{
    FvSymbol longest = {FV_FIRST_DISTANCE - 1, {0, 0}};
    return length == FV_MAX_MATCH ? longest
                                  : fv_split_value(FV_FIRST_LENGTH, (uint32_t)length - 3, 2);
}

FV_FORMULA FvSymbol fv_distance_symbol(int distance)
{
    return fv_split_value(FV_FIRST_DISTANCE, (uint32_t)distance - 1, 1);
}

FV_FORMULA int fv_extra_bits(int symbol)
{
    if (symbol >= FV_FIRST_DISTANCE)
        return FV_MAX((symbol - FV_FIRST_DISTANCE) / 2 - 1, 0);
    return symbol == FV_FIRST_DISTANCE - 1 ? 0 : FV_MAX((symbol - FV_FIRST_LENGTH) / 4 - 1, 0);
}

/* A symbol's code word, followed by its extra bits. */
FV_FORMULA FvBits fv_encode_symbol(const FvBits *words, FvSymbol symbol)
{
    FvBits word = words[symbol.symbol];
    FvBits both = {word.value | symbol.extra.value << word.count, word.count + symbol.extra.count};
    return both;
}

/* In a photo's residuals most matches are chance, and take more bits than their literals would. So
 * each is weighed first, against prices (in quarter bits) that come from a sample of the band. */
enum {
    FV_PRICE_STRIDE = 13, /* of the sample; no pixel's size divides it */
    FV_LEAST_PRICE = 4,   /* no code word is shorter than a bit */
    FV_RUN_BITS = 10,     /* about what a match at distance 1 takes */
    FV_MATCH_BITS = 9,    /* and any other, beside the bits of its distance */
};

FV_FORMULA int fv_quarter_log2(uint32_t value)
{
    int whole = fv_floor_log2(value);
    return 4 * whole + (int)((value << 3 >> whole & 7) + 1) / 2;
}

FV_FORMULA uint8_t fv_literal_price(uint32_t count, uint32_t total)
{
    int price = fv_quarter_log2(total + 1) - fv_quarter_log2(count + 1);
    return (uint8_t)FV_MAX(price, FV_LEAST_PRICE);
}

FV_FORMULA uint32_t fv_match_hash(uint64_t first_bytes, int bits)
{
    return (uint32_t)(first_bytes * 0x9E3779B185EBCA87U >> (64 - bits));
}

FV_FORMULA int fv_match_price(FvToken match)
{
    int distance = fv_match_distance(match);
    return 4 * (distance == 1 ? FV_RUN_BITS : FV_MATCH_BITS + fv_floor_log2((uint32_t)distance));
}

/* The Adler-32 of two pieces in a row. */
FV_FORMULA uint32_t fv_adler_join(uint32_t first, uint32_t second, uint64_t second_size)
{
    uint64_t carried = (first & 0xFFFF) + FV_ADLER_MODULUS - 1;
    uint64_t low = carried + (second & 0xFFFF);
    uint64_t high = (first >> 16) + (second >> 16) + second_size % FV_ADLER_MODULUS * carried;
    return (uint32_t)(high % FV_ADLER_MODULUS << 16 | low % FV_ADLER_MODULUS);
}
