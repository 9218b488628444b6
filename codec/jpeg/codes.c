#include "codec/jpeg/codes.h"

#include <string.h>

enum { LOOKUP_SIZE = 1 << FV_JPEG_LOOKUP_BITS, LONGEST_CODE = 16 };
enum { MAX_DC_SIZE = 11, MAX_AC_SIZE = 10, END_OF_BLOCK = 0x00, SIXTEEN_ZEROS = 0xf0 };

/* Advances that land, from any coefficient, among the states of a fault and of a proper end. */
enum { TO_FAULT = DCTSIZE2 + 1, TO_END = 2 * DCTSIZE2 };
/* The most coefficients in a step of several codes. Nearer a block's end, codes go one by one. */
enum { MAX_JOINED = 12 };

static const FvJpegStep bad_code = {.bits = 1, .advance = TO_FAULT};

bool fv_jpeg_table_is_sound(const JHUFF_TBL *table, bool is_dc)
{
    if (!table)
        return false;
    int count = 0;
    int unused = 1;
    for (int length = 1; length <= LONGEST_CODE && unused > 0; length++) {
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
        return (FvJpegStep){(uint8_t)length, TO_END};
    if (!is_dc && symbol != SIXTEEN_ZEROS && (size == 0 || size > MAX_AC_SIZE))
        return bad_code;
    return (FvJpegStep){(uint8_t)(length + size), (uint8_t)((symbol >> 4) + 1)};
}

FvJpegStep fv_jpeg_search_code(const FvJpegCodes *codes, uint64_t window)
{
    const JHUFF_TBL *table = codes->table;
    uint64_t first_code = 0;
    size_t first_symbol = 0;
    for (int length = 1; length <= LONGEST_CODE; length++) {
        uint64_t rank = (window >> (64 - length)) - first_code;
        if (rank < table->bits[length])
            return step_of(table->huffval[first_symbol + rank], length, codes->is_dc);
        first_symbol += table->bits[length];
        first_code = (first_code + table->bits[length]) * 2;
    }
    return bad_code;
}

/* Joins codes for as long as the next one lies wholly within the index. */
static FvJpegStep join_steps(const FvJpegCodes *codes, const uint8_t *lengths, int index)
{
    FvJpegStep joined = codes->one[index];
    while (joined.bits < FV_JPEG_LOOKUP_BITS && joined.advance <= MAX_JOINED) {
        int rest = (index << joined.bits) & (LOOKUP_SIZE - 1);
        FvJpegStep next = codes->one[rest];
        if (!joined.bits || !next.bits || next.advance == TO_FAULT ||
            joined.bits + lengths[rest] > FV_JPEG_LOOKUP_BITS)
            break;
        joined.bits += next.bits;
        joined.advance += next.advance;
    }
    return joined;
}

static const FvJpegCodes *prepare_codes(FvJpegCodes *codes, const JHUFF_TBL *table, bool is_dc)
{
    if (codes->table)
        return codes;
    codes->table = table;
    codes->is_dc = is_dc;
    uint8_t lengths[LOOKUP_SIZE] = {0};
    memset(codes->one, 0, sizeof codes->one);
    const UINT8 *symbol = table->huffval;
    for (int length = 1, index = 0; length <= FV_JPEG_LOOKUP_BITS; length++) {
        for (int i = 0; i < table->bits[length]; i++) {
            FvJpegStep step = step_of(*symbol++, length, is_dc);
            for (int end = index + (LOOKUP_SIZE >> length); index < end; index++) {
                codes->one[index] = step;
                lengths[index] = (uint8_t)length;
            }
        }
    }
    for (int index = 0; !is_dc && index < LOOKUP_SIZE; index++)
        codes->several[index] = join_steps(codes, lengths, index);
    return codes;
}

static void link_block(FvJpegState *block, const FvJpegState *next)
{
    for (int i = DCTSIZE2; i < FV_JPEG_BLOCK_STATES; i++) {
        block[i] = *next;
        block[i].tally = i >= TO_FAULT && i <= TO_END ? FV_JPEG_FAULT : 1;
    }
}

static void add_block(FvJpegMachine *machine, const FvJpegCodes *dc, const FvJpegCodes *ac)
{
    FvJpegState *block = &machine->states[machine->block_count++ * FV_JPEG_BLOCK_STATES];
    block[0] = (FvJpegState){dc->one, block, 0, dc};
    for (int i = 1; i < DCTSIZE2; i++)
        block[i] =
            (FvJpegState){i + MAX_JOINED < DCTSIZE2 ? ac->several : ac->one, &block[i], 0, ac};
}

void fv_jpeg_build_machine(FvJpegMachine *machine, const struct jpeg_decompress_struct *info)
{
    machine->block_count = 0;
    for (int i = 0; i < FV_COUNT(machine->dc); i++)
        machine->dc[i].table = machine->ac[i].table = NULL;
    for (int c = 0; c < info->num_components; c++) {
        const jpeg_component_info *component = &info->comp_info[c];
        int dc = component->dc_tbl_no, ac = component->ac_tbl_no;
        for (int i = 0; i < component->h_samp_factor * component->v_samp_factor; i++)
            add_block(machine, prepare_codes(&machine->dc[dc], info->dc_huff_tbl_ptrs[dc], true),
                      prepare_codes(&machine->ac[ac], info->ac_huff_tbl_ptrs[ac], false));
    }
    for (int i = 0; i < machine->block_count; i++)
        link_block(&machine->states[i * FV_JPEG_BLOCK_STATES],
                   &machine->states[(i + 1) % machine->block_count * FV_JPEG_BLOCK_STATES]);
}
