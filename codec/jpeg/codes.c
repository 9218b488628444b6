#include "codec/jpeg/codes.h"

enum {
    LOOKUP_SIZE = 1 << FV_JPEG_LOOKUP_BITS,
    MAX_DC_SIZE = 11,
    MAX_AC_SIZE = 10,
    END_OF_BLOCK = 0x00,
    SIXTEEN_ZEROS = 0xf0,
};

static const FvJpegStep no_step = {.advance = UINT8_MAX};

bool fv_jpeg_table_is_sound(const JHUFF_TBL *table, bool is_dc)
{
    if (!table)
        return false;
    int count = 0;
    int unused = 1;
    for (int length = 1; length <= FV_JPEG_LONGEST_CODE && unused > 0; length++) {
        unused = 2 * unused - table->bits[length];
        count += table->bits[length];
    }
    if (unused <= 0 || count > FV_COUNT(table->huffval)) /* no code may be all ones */
        return false;
    for (int i = 0; is_dc && i < count; i++)
        if (table->huffval[i] > MAX_DC_SIZE)
            return false;
    return true;
}

/* A symbol is a run of zeros and the size of the value that follows, four bits each. */
static FvJpegStep step_of(int symbol, int length, bool is_dc)
{
    int size = symbol & 15;
    if (!is_dc && symbol == END_OF_BLOCK)
        return (FvJpegStep){.bits = (uint8_t)length, .ends_block = true};
    if (!is_dc && symbol != SIXTEEN_ZEROS && (size == 0 || size > MAX_AC_SIZE))
        return no_step;
    return (FvJpegStep){.bits = (uint8_t)(length + size), .advance = (uint8_t)((symbol >> 4) + 1)};
}

FvJpegStep fv_jpeg_search_code(const FvJpegCodes *codes, uint64_t window)
{
    const JHUFF_TBL *table = codes->table;
    uint64_t first_code = 0;
    size_t first_symbol = 0;
    for (int length = 1; length <= FV_JPEG_LONGEST_CODE; length++) {
        uint64_t rank = (window >> (64 - length)) - first_code;
        if (rank < table->bits[length])
            return step_of(table->huffval[first_symbol + rank], length, codes->is_dc);
        first_symbol += table->bits[length];
        first_code = (first_code + table->bits[length]) * 2;
    }
    return no_step;
}

/* Joins codes for as long as the next one lies wholly within the index. */
static FvJpegStep join_steps(const FvJpegCodes *codes, const uint8_t *lengths, int index)
{
    FvJpegStep joined = codes->one[index];
    while (!joined.ends_block && joined.bits < FV_JPEG_LOOKUP_BITS && joined.advance < DCTSIZE2) {
        int rest = (index << joined.bits) & (LOOKUP_SIZE - 1);
        FvJpegStep next = codes->one[rest];
        if (!next.bits || joined.bits + lengths[rest] > FV_JPEG_LOOKUP_BITS)
            break;
        joined = (FvJpegStep){(uint8_t)(joined.bits + next.bits),
                              (uint8_t)(joined.advance + next.advance), next.ends_block};
    }
    return joined;
}

void fv_jpeg_prepare_codes(FvJpegCodes *codes, const JHUFF_TBL *table, bool is_dc)
{
    codes->table = table;
    codes->is_dc = is_dc;
    uint8_t lengths[LOOKUP_SIZE] = {0};
    const UINT8 *symbol = table->huffval;
    int index = 0;
    for (int length = 1; length <= FV_JPEG_LOOKUP_BITS; length++) {
        for (int i = 0; i < table->bits[length]; i++) {
            FvJpegStep step = step_of(*symbol++, length, is_dc);
            for (int end = index + (LOOKUP_SIZE >> length); index < end; index++) {
                codes->one[index] = step;
                lengths[index] = (uint8_t)length;
            }
        }
    }
    for (; index < LOOKUP_SIZE; index++)
        codes->one[index] = no_step;
    for (index = 0; !is_dc && index < LOOKUP_SIZE; index++)
        codes->several[index] = join_steps(codes, lengths, index);
}
