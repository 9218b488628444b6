#include "codec/jpeg/mcus.h"

#include "codec/bytes.h"

enum { LONGEST_CODE = 16, SIXTEEN_ZEROS = 0xf0 };

static void *copy_of(j_decompress_ptr info, const void *data, size_t size)
{
    return memcpy(info->mem->alloc_small((j_common_ptr)info, JPOOL_IMAGE, size), data, size);
}

/* Later scans overwrite libjpeg's tables. It has checked only the numbers of those in use. */
FvJpegScanRecord *fv_jpeg_record_scan(j_decompress_ptr info)
{
    bool is_progressive = info->progressive_mode;
    FvJpegScanRecord scan = {
        .data = {info->src->next_input_byte, info->src->bytes_in_buffer},
        .mcus_across = info->MCUs_per_row,
        .mcu_count = (size_t)info->MCUs_per_row * info->MCU_rows_in_scan,
        .restart_interval = info->restart_interval,
        .component = info->cur_comp_info[0]->component_index,
        .first = is_progressive ? info->Ss : 0,
        .last = is_progressive ? info->Se : DCTSIZE2 - 1,
        .shift = is_progressive ? info->Al : 0,
        .is_progressive = is_progressive,
        .refines = is_progressive && info->Ah > 0,
        .block_count = info->blocks_in_MCU,
    };
    for (int i = 0; i < scan.block_count; i++) {
        const jpeg_component_info *owner = info->cur_comp_info[info->MCU_membership[i]];
        if (scan.first == 0 && !scan.refines)
            scan.dc[i] = copy_of(info, info->dc_huff_tbl_ptrs[owner->dc_tbl_no], sizeof(JHUFF_TBL));
        if (scan.last > 0)
            scan.ac[i] = copy_of(info, info->ac_huff_tbl_ptrs[owner->ac_tbl_no], sizeof(JHUFF_TBL));
    }
    return copy_of(info, &scan, sizeof scan);
}

static unsigned read_bits(FvJpegMcuReader *in, int count)
{
    unsigned bits = 0;
    for (int i = 0; i < count; i++) {
        if (in->bits_left == 0) {
            in->ran_out |= in->rest.size == 0;
            in->byte = in->ran_out ? 0 : *in->rest.data;
            in->rest = fv_bytes_from(in->rest, in->byte == 0xff ? 2 : 1);
            in->bits_left = 8;
        }
        bits = bits << 1 | (in->byte >> --in->bits_left & 1);
    }
    return bits;
}

/* Passes a code and the value after it. Returns the symbol, or -1 where there is no such code. */
static int read_symbol(FvJpegMcuReader *in, const JHUFF_TBL *table)
{
    int rank = 0, first = 0; /* among the codes of one length, and of those among all */
    for (int length = 1; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + (int)read_bits(in, 1);
        if (rank < table->bits[length]) {
            int symbol = table->huffval[first + rank];
            read_bits(in, symbol & 15);
            return symbol;
        }
        rank -= table->bits[length];
        first += table->bits[length];
    }
    return -1;
}

/* Passes `run` zeros from `place`, and gives the place of the next. Each of the `refined`
 * coefficients on the way takes a correction bit. */
static int skip_run(FvJpegMcuReader *in, int place, int last, int run, uint64_t refined)
{
    if (!refined)
        return place + run;
    for (; place <= last; place++) {
        if (refined >> place & 1)
            read_bits(in, 1);
        else if (run-- == 0)
            break;
    }
    return place;
}

static bool skip_band(FvJpegMcuReader *in, const FvJpegScanRecord *scan, const JHUFF_TBL *table,
                      uint64_t *nonzero)
{
    uint64_t refined = scan->refines ? *nonzero : 0;
    int place = FV_MAX(scan->first, 1);
    while (in->end_run == 0 && place <= scan->last) {
        int symbol = read_symbol(in, table), run = symbol >> 4;
        if (symbol < 0)
            return false;
        if (symbol != SIXTEEN_ZEROS && (symbol & 15) == 0) {
            if (run > 0 && !scan->is_progressive)
                return false;
            in->end_run = (1U << run) + read_bits(in, run);
            break;
        }
        place = skip_run(in, place, scan->last, run, refined);
        if (place > scan->last)
            return false;
        *nonzero |= (uint64_t)(symbol != SIXTEEN_ZEROS) << place++;
    }
    if (in->end_run > 0) {
        in->end_run--;
        skip_run(in, place, scan->last, DCTSIZE2, refined);
    }
    return true;
}

bool fv_jpeg_skip_mcu(FvJpegMcuReader *in, const FvJpegScanRecord *scan, uint64_t *nonzero)
{
    bool is_valid = true;
    for (int i = 0; i < scan->block_count; i++) {
        if (scan->dc[i])
            is_valid &= read_symbol(in, scan->dc[i]) >= 0;
        else if (scan->first == 0) /* a refinement of DC */
            read_bits(in, 1);
        if (scan->ac[i])
            is_valid &= skip_band(in, scan, scan->ac[i], nonzero);
    }
    return is_valid && !in->ran_out;
}
