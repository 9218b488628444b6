/* Codes are canonical: read as fractions of 2^16, each begins where the one before it ends. */
#include "codec/jpeg/huffman.h"

#include "backend/codec/huffman.h"

enum { LONGEST_CODE = 16, ALL_CODES = 1 << LONGEST_CODE };
enum { MAX_DC_BITS = 11, MAX_AC_BITS = 10, END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xf0 };
enum { BAD_ENTRY = 1 | FV_JPEG_BAD_CODE << FV_JPEG_ADVANCE_AT };

bool fv_jpeg_codes_fit(const JHUFF_TBL *table, bool is_dc)
{
    if (!table)
        return false;
    int count = 0, used = 0;
    for (int length = 1; length <= LONGEST_CODE; length++) {
        if (length > FV_JPEG_SHORT_BITS && table->bits[length] && used < FV_JPEG_FIRST_LONG)
            return false;
        count += table->bits[length];
        used += table->bits[length] * (ALL_CODES >> length);
    }
    if (used >= ALL_CODES || count > FV_COUNT(table->huffval)) /* no code may be all ones */
        return false;
    for (int i = 0; is_dc && i < count; i++)
        if (table->huffval[i] > MAX_DC_BITS)
            return false;
    return true;
}

FvJpegCode fv_jpeg_find_code(const JHUFF_TBL *table, int symbol)
{
    const UINT8 *next = table->huffval;
    uint32_t bits = 0;
    for (int length = 1; length <= LONGEST_CODE; length++, bits *= 2)
        for (int i = 0; i < table->bits[length]; i++, bits++)
            if (*next++ == symbol)
                return (FvJpegCode){bits, length};
    return (FvJpegCode){0};
}

/* A symbol is a run of zeros and the length of the value that follows, four bits each. */
static uint16_t entry_of(int symbol, int length, bool is_dc)
{
    int value_bits = symbol & 15;
    int advance = (symbol >> 4) + 1;
    if (!is_dc && symbol == END_OF_BLOCK)
        advance = FV_JPEG_END_OF_BLOCK;
    else if (!is_dc && symbol != SIXTEEN_ZEROS && (value_bits == 0 || value_bits > MAX_AC_BITS))
        return BAD_ENTRY;
    return (uint16_t)((length + value_bits) | value_bits << FV_JPEG_VALUE_BITS_AT |
                      advance << FV_JPEG_ADVANCE_AT);
}

void fv_jpeg_tabulate_codes(uint16_t entries[FV_JPEG_CODES], const JHUFF_TBL *table, bool is_dc)
{
    const UINT8 *symbol = table->huffval;
    int used = 0, index = 0;
    for (int length = 1; length <= LONGEST_CODE; length++) {
        for (int i = 0; i < table->bits[length]; i++) {
            uint16_t entry = entry_of(*symbol++, length, is_dc);
            used += ALL_CODES >> length;
            for (int end = fv_jpeg_code_index(used); index < end; index++)
                entries[index] = entry;
        }
    }
    for (; index < FV_JPEG_CODES; index++)
        entries[index] = BAD_ENTRY;
}

/* A code's length tells how common its symbol is. `weights` count from symbol -1. */
static void add_weights(uint32_t *weights, const JHUFF_TBL *table, uint32_t of_longest)
{
    const UINT8 *symbol = table->huffval;
    for (int length = 1; length <= LONGEST_CODE; length++)
        for (int i = 0; i < table->bits[length]; i++)
            weights[*symbol++ + 1] += of_longest << (LONGEST_CODE - length);
}

/* No code may be all ones, so a rarest symbol is made up to take that one. */
void fv_jpeg_complete_codes(JHUFF_TBL *table, const JHUFF_TBL *standard)
{
    enum { SYMBOLS = 1 + 256, TRUST_IN_SAMPLE = 64 };
    uint32_t weights[SYMBOLS] = {1}, sorted[SYMBOLS], nodes[SYMBOLS];
    uint8_t lengths[SYMBOLS] = {0};
    add_weights(weights, table, TRUST_IN_SAMPLE);
    add_weights(weights, standard, 1);
    for (int i = 0; i < SYMBOLS; i++)
        fv_huffman_sort(sorted, weights, SYMBOLS, i);
    fv_huffman_lengths(lengths, nodes, sorted, SYMBOLS, LONGEST_CODE);

    *table = (JHUFF_TBL){0};
    UINT8 *next = table->huffval;
    for (int length = 1; length <= LONGEST_CODE; length++) {
        for (int i = 1; i < SYMBOLS; i++) {
            if (lengths[i] == length) {
                table->bits[length]++;
                *next++ = (UINT8)(i - 1);
            }
        }
    }
}
