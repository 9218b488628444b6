/* Finds where deflate blocks begin without inflating what comes before them, for the host and the
 * GPU. A block with a code of its own has a header so redundant that other bits hardly ever pass
 * for one. A find is still only a guess, until the block before it is seen to end there.
 *
 * A stream is little-endian words, with FV_HEADER_REACH readable bytes after any bit tried. */
#pragma once

#include "backend/codec/huffman.h"

enum {
    FV_HEADER_REACH = 4 * FV_MAX_HEADER_WORDS,
    FV_SIEVE_ENTRIES = 1 << 9, /* three lengths of the header's own code */
    FV_HEADER_CODE_SPACE = 1 << 7,

    /* A code as a decoder sees it: the fixed one has two more symbols in each alphabet. */
    FV_LITERAL_CODES = 288,
    FV_ALL_CODES = FV_LITERAL_CODES + 32,
};

typedef enum { FV_STORED_BLOCK, FV_FIXED_BLOCK, FV_DYNAMIC_BLOCK } FvBlockType;

/* The 32 bits from this one on. */
FV_FORMULA uint32_t fv_peek(const uint32_t *words, uint32_t bit)
{
    const uint32_t *at = words + bit / 32;
    return (uint32_t)(((uint64_t)at[1] << 32 | at[0]) >> bit % 32);
}

/* The lengths of the code in which the header at `bit` is written, three bits each. */
FV_FORMULA uint64_t fv_header_code(const uint32_t *words, uint32_t bit)
{
    uint32_t count = (fv_peek(words, bit + 13) & 15) + 4;
    uint64_t bits = (uint64_t)fv_peek(words, bit + 49) << 32 | fv_peek(words, bit + 17);
    return bits & (((uint64_t)1 << 3 * count) - 1);
}

/* The share of the code space that three such lengths take. */
FV_FORMULA uint8_t fv_sieve_entry(uint32_t lengths)
{
    uint32_t space = 0;
    for (; lengths > 0; lengths >>= 3)
        space += (FV_HEADER_CODE_SPACE >> (lengths & 7)) % FV_HEADER_CODE_SPACE;
    return (uint8_t)space;
}

/* The bits of a word at which a header has the right type, possible alphabet sizes, and a complete
 * code of its own. About one in a thousand passes by chance. */
FV_FORMULA uint32_t fv_sieve_word(const uint32_t *word, const uint8_t *sieve)
{
    uint64_t bits = (uint64_t)word[1] << 32 | word[0];
    uint64_t past_29 = bits >> 1 & bits >> 2 & bits >> 3 & bits >> 4;
    uint32_t passed = (uint32_t)(~bits >> 1 & bits >> 2 & ~past_29 >> 3 & ~past_29 >> 8);
    for (uint32_t left = passed; left;) {
        uint32_t bit = (uint32_t)fv_floor_log2(left);
        left ^= 1U << bit;
        uint64_t lengths = fv_header_code(word, bit);
        uint32_t space = 0;
        for (int first = 0; first < FV_HEADER_SYMBOLS; first += 3)
            space += sieve[lengths >> 3 * first & (FV_SIEVE_ENTRIES - 1)];
        passed ^= (uint32_t)(space != FV_HEADER_CODE_SPACE) << bit;
    }
    return passed;
}

/* For each 7 bits, highest first, the symbol that they begin with above its length. */
FV_FORMULA void fv_header_table(uint8_t *table, uint64_t code)
{
    uint64_t by_symbol = 0;
    for (int index = 0; index < FV_HEADER_SYMBOLS; index++)
        by_symbol |= (code >> 3 * index & 7) << 3 * fv_header_order(index);
    const uint64_t ones = 0x49249249249249; /* the lowest bit of each length */
    for (uint64_t length = 1; length <= 7; length++) {
        uint64_t differences = by_symbol ^ length * ones;
        uint64_t equal = ~(differences | differences >> 1 | differences >> 2) & ones;
        for (; equal; equal &= equal - 1) {
            uint64_t entry = (uint64_t)fv_trailing_zeros(equal) / 3 << 3 | length;
            for (int i = 0; i < FV_HEADER_CODE_SPACE >> length; i++)
                *table++ = (uint8_t)entry;
        }
    }
}

/* Reads one run of equal lengths, and returns how long it is. `length` comes in as the last one. */
FV_FORMULA int fv_header_run(const uint32_t *words, uint32_t *bit, const uint8_t *table,
                             int *length)
{
    uint32_t bits = fv_peek(words, *bit);
    int entry = table[fv_reverse_bits(bits) >> 25];
    int symbol = entry >> 3;
    int extra_bits = fv_header_extra_bits(symbol);
    *bit += (uint32_t)((entry & 7) + extra_bits);
    *length = symbol < 16 ? symbol : symbol == 16 ? *length : 0;
    int least = symbol < 16 ? 1 : symbol == 18 ? 11 : 3;
    return least + (int)(bits >> (entry & 7) & ((1U << extra_bits) - 1));
}

/* Reads a header that passed the sieve. Returns the bit after it, or 0 unless its codes are such as
 * zlib accepts. `lengths` is NULL, or FV_ALL_CODES zeros to fill in. `table` is scratch. */
FV_FORMULA uint32_t fv_read_header(const uint32_t *words, uint32_t bit, uint8_t *lengths,
                                   uint8_t table[FV_HEADER_CODE_SPACE])
{
    const uint32_t whole = 1U << FV_MAX_CODE_BITS;
    fv_header_table(table, fv_header_code(words, bit));
    uint32_t sizes = fv_peek(words, bit + 3);
    int literals = FV_FIRST_LENGTH + (int)(sizes & 31);
    int total = literals + 1 + (int)(sizes >> 5 & 31);
    bit += 17 + 3 * ((sizes >> 10 & 15) + 4);

    uint32_t literal_space = 0;
    uint32_t distance_space = 0;
    for (int at = 0, length = -1; at < total;) {
        int end = at + fv_header_run(words, &bit, table, &length);
        bool lacks_end = length == 0 && at <= FV_END_OF_BLOCK && FV_END_OF_BLOCK < end;
        if (length < 0 || end > total || lacks_end || literal_space > whole)
            return 0;
        int border = FV_CLAMP(literals, at, end);
        literal_space += (whole >> length) % whole * (uint32_t)(border - at);
        distance_space += (whole >> length) % whole * (uint32_t)(end - border);
        for (; lengths && length > 0 && at < end; at++)
            lengths[at < literals ? at : at - literals + FV_LITERAL_CODES] = (uint8_t)length;
        at = end;
    }
    /* A lone distance leaves half of the space unused. */
    bool complete =
        literal_space == whole && distance_space <= whole && distance_space % (whole / 2) == 0;
    return complete ? bit : 0;
}
