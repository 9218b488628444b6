#include "codec/jpeg/surplus.h"

#include "codec/bytes.h"

enum { LONGEST_CODE = 16, SIXTEEN_ZEROS = 0xf0, MCUS_BETWEEN_CHECKS = 4096 };

typedef struct {
    FvBytes rest;
    unsigned byte;
    int bits_left; /* in `byte` */
    bool ran_out;
} BitReader;

FvBytes fv_jpeg_take_segment(FvBytes *rest)
{
    FvBytes segment = *rest;
    while (rest->size > 0 && (*rest->data != 0xff || FV_HAS_MARK(*rest, 0, "\xff\0")))
        *rest = fv_bytes_from(*rest, 1);
    segment.size -= rest->size;
    while (FV_HAS_MARK(*rest, 0, "\xff\xff")) /* fill bytes */
        *rest = fv_bytes_from(*rest, 1);
    return segment;
}

bool fv_jpeg_is_data(FvBytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        if (bytes.data[i] != 0 && bytes.data[i] != 0xff)
            return true;
    return false;
}

static int read_bit(BitReader *in)
{
    if (in->bits_left == 0) {
        in->ran_out |= in->rest.size == 0;
        in->byte = in->ran_out ? 0 : *in->rest.data;
        in->rest = fv_bytes_from(in->rest, in->byte == 0xff ? 2 : 1);
        in->bits_left = 8;
    }
    return (int)(in->byte >> --in->bits_left & 1);
}

/* Passes a code and the value after it. Returns the symbol, or -1 where there is no such code. */
static int read_symbol(BitReader *in, const JHUFF_TBL *table)
{
    int rank = 0, first = 0; /* among the codes of one length, and of those among all */
    for (int length = 1; length <= LONGEST_CODE; length++) {
        rank = 2 * rank + read_bit(in);
        if (rank < table->bits[length]) {
            int symbol = table->huffval[first + rank];
            for (int i = 0; i < (symbol & 15); i++)
                read_bit(in);
            return symbol;
        }
        rank -= table->bits[length];
        first += table->bits[length];
    }
    return -1;
}

/* False unless an encoder could have written it. */
static bool skip_mcu(BitReader *in, const struct jpeg_decompress_struct *info)
{
    bool is_valid = true;
    for (int block = 0; block < info->blocks_in_MCU; block++) {
        const jpeg_component_info *component = info->cur_comp_info[info->MCU_membership[block]];
        is_valid &= read_symbol(in, info->dc_huff_tbl_ptrs[component->dc_tbl_no]) >= 0;
        for (int position = 1; position < DCTSIZE2;) {
            int symbol = read_symbol(in, info->ac_huff_tbl_ptrs[component->ac_tbl_no]);
            if (symbol < 0 || (symbol != SIXTEEN_ZEROS && (symbol & 15) == 0)) {
                is_valid &= symbol == 0;
                break;
            }
            position += (symbol >> 4) + 1;
            is_valid &= position <= DCTSIZE2;
        }
    }
    return is_valid && !in->ran_out;
}

/* An encoder fills a segment's last byte with ones. */
static bool is_at_end(const BitReader *in)
{
    unsigned padding = (1U << in->bits_left) - 1;
    return in->rest.size == 0 && (in->byte & padding) == padding;
}

/* Some fill it with zeros. */
static bool is_padded(const BitReader *in)
{
    unsigned padding = (1U << in->bits_left) - 1;
    return (in->byte & padding) == padding || (in->byte & padding) == 0;
}

static bool is_canceled(size_t mcu, const FvCancelToken *cancel)
{
    return mcu % MCUS_BETWEEN_CHECKS == 0 && !fv_cancel_check(cancel, &(FvError){0});
}

/* 0 unless whole MCUs fill all that is left. */
static size_t count_mcus(BitReader *in, const struct jpeg_decompress_struct *info,
                         const FvCancelToken *cancel)
{
    size_t count = 0;
    for (; !is_at_end(in); count++)
        if (!skip_mcu(in, info) || is_canceled(count, cancel))
            return 0;
    return count;
}

/* Short junk passes for an MCU now and then, so the segments of a file vote. Whole rows of MCUs
 * below the image do no harm: some cameras state a smaller height than they write. */
FvJpegSurplus fv_jpeg_judge_surplus(const struct jpeg_decompress_struct *info, FvBytes scan,
                                    const FvCancelToken *cancel)
{
    size_t mcus_left = (size_t)info->MCUs_per_row * info->MCU_rows_in_scan;
    size_t interval = info->restart_interval ? info->restart_interval : mcus_left;
    size_t junk_count = 0, overlong_count = 0, mcus_below = 0;
    bool has_surplus = false;
    for (bool is_next = true; is_next; scan = fv_bytes_from(scan, 2)) {
        BitReader in = {.rest = fv_jpeg_take_segment(&scan)};
        size_t due = FV_MIN(interval, mcus_left);
        bool is_valid = true;
        for (size_t i = 0; i < due && !is_canceled(mcus_left - i, cancel); i++)
            is_valid &= skip_mcu(&in, info);
        bool has_more = in.rest.size > FV_JPEG_SILENT_PADDING;
        bool ends_well = is_valid && is_padded(&in);
        mcus_left -= due;
        has_surplus |= has_more;
        if ((has_more && fv_jpeg_is_data(in.rest)) || mcus_below > 0) {
            size_t count = count_mcus(&in, info, cancel);
            if (count == 0 && !ends_well)
                return FV_JPEG_SURPLUS_MCUS;
            junk_count += count == 0;
            overlong_count += count > 0 && mcus_left > 0;
            mcus_below += mcus_left > 0 ? 0 : count;
        }
        is_next = scan.size >= 2 && (scan.data[1] & ~7) == JPEG_RST0;
    }
    overlong_count += mcus_below % info->MCUs_per_row != 0;
    if (overlong_count > 0 && overlong_count >= junk_count)
        return FV_JPEG_SURPLUS_MCUS;
    return has_surplus ? FV_JPEG_JUNK : FV_JPEG_NO_SURPLUS;
}
