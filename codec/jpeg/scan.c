#include "codec/jpeg/scan.h"

#include "codec/jpeg/walk.h"

#include <string.h>

typedef struct {
    FvJpegMachine machine;
    uint8_t bytes[]; /* of one interval, without their stuffing */
} Scratch;

/* ---- The header ---- */

static bool has_baseline_tables(const struct jpeg_decompress_struct *info,
                                const jpeg_component_info *component)
{
    if (component->dc_tbl_no > 1 || component->ac_tbl_no > 1 ||
        component->quant_tbl_no >= NUM_QUANT_TBLS)
        return false;
    const JQUANT_TBL *steps = info->quant_tbl_ptrs[component->quant_tbl_no];
    for (int i = 0; steps && i < DCTSIZE2; i++)
        if (steps->quantval[i] > UINT8_MAX)
            return false;
    return steps && fv_jpeg_table_is_sound(info->dc_huff_tbl_ptrs[component->dc_tbl_no], true) &&
           fv_jpeg_table_is_sound(info->ac_huff_tbl_ptrs[component->ac_tbl_no], false);
}

bool fv_jpeg_is_plain(const struct jpeg_decompress_struct *info)
{
    bool is_gray = info->jpeg_color_space == JCS_GRAYSCALE;
    bool is_ycc = info->jpeg_color_space == JCS_YCbCr && info->comp_info[0].component_id != 'R' &&
                  (!info->saw_Adobe_marker || info->Adobe_transform == 1);
    if ((!is_gray && !is_ycc) || info->progressive_mode || info->arith_code ||
        info->data_precision != 8 || info->comps_in_scan != info->num_components || info->Ss != 0 ||
        info->Se != DCTSIZE2 - 1 || info->Ah != 0 || info->Al != 0)
        return false;
    for (int c = 0; c < info->num_components; c++) {
        const jpeg_component_info *component = &info->comp_info[c];
        int most = c == 0 && is_ycc ? 2 : 1;
        if (info->cur_comp_info[c] != component || component->h_samp_factor > most ||
            component->v_samp_factor > component->h_samp_factor ||
            !has_baseline_tables(info, component))
            return false;
    }
    return true;
}

static size_t unit_count(const struct jpeg_decompress_struct *info)
{
    return (size_t)FV_DIV_UP(info->image_width, (unsigned)info->max_h_samp_factor * DCTSIZE) *
           FV_DIV_UP(info->image_height, (unsigned)info->max_v_samp_factor * DCTSIZE);
}

static size_t units_in_interval(const struct jpeg_decompress_struct *info)
{
    return info->restart_interval ? info->restart_interval : unit_count(info);
}

/* ---- The markers ---- */

size_t fv_jpeg_measure_scan(const struct jpeg_decompress_struct *info, FvBytes scan)
{
    size_t intervals = FV_DIV_UP(unit_count(info), units_in_interval(info));
    const uint8_t *end = scan.data + scan.size;
    size_t ended = 0;
    for (const uint8_t *at = scan.data; end - at >= 2; at += 2) {
        at = memchr(at, 0xff, (size_t)(end - at - 1));
        if (!at)
            break;
        if (at[1] == 0)
            continue;
        if (ended + 1 == intervals)
            return at[1] == JPEG_EOI ? (size_t)(at + 2 - scan.data) : 0;
        if (at[1] != JPEG_RST0 + ended++ % 8)
            break;
    }
    return 0;
}

/* Copies up to the next marker, which is known to be there, and moves `scan` past it. */
static size_t unstuff_interval(uint8_t *bytes, FvBytes *scan)
{
    for (size_t size = 0;;) {
        const uint8_t *mark = memchr(scan->data, 0xff, scan->size);
        size_t run = (size_t)(mark - scan->data);
        memcpy(bytes + size, scan->data, run + 1);
        *scan = (FvBytes){mark + 2, scan->size - run - 2};
        if (mark[1] != 0)
            return size + run;
        size += run + 1;
    }
}

/* ---- The codes ---- */

size_t fv_jpeg_walk_scratch(size_t scan_size)
{
    return sizeof(Scratch) + scan_size + FV_JPEG_WALK_OVERRUN;
}

bool fv_jpeg_walk_scan(const struct jpeg_decompress_struct *info, FvBytes scan, void *scratch)
{
    FvJpegMachine *machine = &((Scratch *)scratch)->machine;
    uint8_t *bytes = ((Scratch *)scratch)->bytes;
    fv_jpeg_build_machine(machine, info);
    for (size_t left = unit_count(info); left > 0;) {
        size_t count = FV_MIN(left, units_in_interval(info));
        size_t size = unstuff_interval(bytes, &scan);
        memset(bytes + size, 0, FV_JPEG_WALK_OVERRUN);
        if (!fv_jpeg_walk(machine, (FvBytes){bytes, size}, count))
            return false;
        left -= count;
    }
    return true;
}
