#include "codec/jpeg/surplus.h"

#include "codec/bytes.h"

enum { MCUS_BETWEEN_CHECKS = 4096 };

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

/* An encoder fills a segment's last byte with ones, though some use zeros. */
static bool is_padded(const FvJpegMcuReader *in, unsigned filler)
{
    return ((in->byte ^ filler) & ((1U << in->bits_left) - 1)) == 0;
}

static bool is_at_end(const FvJpegMcuReader *in)
{
    return in->rest.size == 0 && is_padded(in, 0xff);
}

static bool is_canceled(size_t mcu, const FvCancelToken *cancel)
{
    return mcu % MCUS_BETWEEN_CHECKS == 0 && !fv_cancel_check(cancel, &(FvError){0});
}

/* 0 unless whole MCUs fill all that is left. */
static size_t count_mcus(FvJpegMcuReader *in, const FvJpegScanRecord *scan,
                         const FvCancelToken *cancel)
{
    size_t count = 0;
    for (; !is_at_end(in); count++, in->end_run = 0)
        if (!fv_jpeg_skip_mcu(in, scan, &(uint64_t){0}) || is_canceled(count, cancel))
            return 0;
    return count;
}

/* Short junk passes for an MCU now and then, so the segments of a file vote. */
typedef struct {
    size_t for_junk, for_mcus;
    bool has_surplus;
    bool has_damage;              /* a segment has a surplus, and does not end well before it */
    bool lacks_ones, lacks_zeros; /* a segment is not valid MCUs with that padding */
} Votes;

/* Whole rows of MCUs below the image do no harm: some cameras state a smaller height than they
 * write. `masks` has one for each MCU, or is NULL. */
static void vote(Votes *votes, const FvJpegScanRecord *scan, uint64_t *masks, bool decodes_surplus,
                 const FvCancelToken *cancel)
{
    size_t interval = scan->restart_interval ? scan->restart_interval : scan->mcu_count;
    /* A few bytes of a DC scan hold several blocks. */
    size_t ignored = scan->is_progressive ? 0 : FV_JPEG_SILENT_PADDING;
    size_t mcu = 0, mcus_below = 0;
    FvBytes rest = scan->data;
    for (bool is_next = true; is_next && !votes->has_damage; rest = fv_bytes_from(rest, 2)) {
        FvJpegMcuReader in = {.rest = fv_jpeg_take_segment(&rest)};
        bool is_valid = true;
        for (size_t end = FV_MIN(mcu + interval, scan->mcu_count); mcu < end; mcu++) {
            if (is_canceled(mcu, cancel))
                return;
            is_valid &= fv_jpeg_skip_mcu(&in, scan, masks ? &masks[mcu] : &(uint64_t){0});
        }
        bool has_more = in.rest.size > ignored;
        is_valid &= in.end_run == 0;
        bool has_ones = is_valid && is_padded(&in, 0xff), has_zeros = is_valid && is_padded(&in, 0);
        votes->has_surplus |= has_more;
        votes->lacks_ones |= !has_ones;
        votes->lacks_zeros |= !has_zeros;
        if ((has_more && fv_jpeg_is_data(in.rest)) || mcus_below > 0) {
            size_t count = decodes_surplus ? count_mcus(&in, scan, cancel) : 0;
            votes->has_damage = count == 0 && !has_ones && !has_zeros;
            votes->for_junk += count == 0;
            votes->for_mcus += count > 0 && mcu < scan->mcu_count;
            mcus_below += mcu < scan->mcu_count ? 0 : count;
        }
        is_next = rest.size >= 2 && (rest.data[1] & ~7) == JPEG_RST0;
    }
    votes->for_mcus += scan->is_progressive ? mcus_below > 0 : mcus_below % scan->mcus_across != 0;
}

static bool finds_damage(Votes votes)
{
    return votes.has_damage || (votes.for_mcus > 0 && votes.for_mcus >= votes.for_junk);
}

FvJpegSurplus fv_jpeg_judge_surplus(const FvJpegScanRecord *scan, const FvCancelToken *cancel)
{
    Votes votes = {0};
    vote(&votes, scan, NULL, true, cancel);
    if (finds_damage(votes))
        return FV_JPEG_SURPLUS_MCUS;
    return votes.has_surplus ? FV_JPEG_JUNK : FV_JPEG_NO_SURPLUS;
}

static uint64_t *new_masks(j_decompress_ptr info, size_t count)
{
    size_t size = count * sizeof(uint64_t);
    return memset(info->mem->alloc_large((j_common_ptr)info, JPOOL_IMAGE, size), 0, size);
}

/* A refinement's surplus cannot be decoded, as it belongs to no known blocks. That of an AC scan
 * which is refined later need not be: the refinement fits only if every block before it was right.
 */
bool fv_jpeg_scans_are_whole(j_decompress_ptr info, const FvJpegScanRecord *scans,
                             const FvCancelToken *cancel)
{
    uint64_t *masks[MAX_COMPONENTS] = {0};
    Votes votes = {0};
    for (const FvJpegScanRecord *scan = scans; scan; scan = scan->next) {
        int c = scan->component;
        bool is_ac = scan->first > 0;
        if (is_ac && !masks[c])
            masks[c] = new_masks(info, scan->mcu_count);
        bool is_refined = is_ac && info->coef_bits[c][scan->first] < scan->shift;
        vote(&votes, scan, is_ac ? masks[c] : NULL, !scan->refines && !is_refined, cancel);
    }
    return !(votes.lacks_ones && votes.lacks_zeros) && !finds_damage(votes);
}
