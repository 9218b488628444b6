#include "codec/jpeg/pack.h"

#include "codec/jpeg/huffman.h"

#include <string.h>

enum {
    MIN_WIDTH = 8,        /* libjpeg does not interpolate the chroma of a narrower image */
    MAX_BLOCKS = 1 << 24, /* a decoder counts them in 25 bits */
    MAX_SCAN_BYTES = 1 << 30,
    CHUNK_BYTES = 64,
    /* A small scan leaves a GPU idle, so it gets finer chunks. A large one fills it, so more than
     * one try for each would only add work. */
    SMALL_SCAN_BYTES = 128 << 10,
    LARGE_SCAN_BYTES = 1 << 20,
};

/* ---- The header ---- */

bool fv_jpeg_plan_mcus(FvJpegScan *scan, const struct jpeg_decompress_struct *info)
{
    bool is_gray = info->jpeg_color_space == JCS_GRAYSCALE;
    if ((!is_gray && info->jpeg_color_space != JCS_YCbCr) || info->arith_code ||
        info->data_precision != 8 || info->image_width < MIN_WIDTH)
        return false;
    for (int c = 0; c < info->num_components; c++) {
        const jpeg_component_info *component = &info->comp_info[c];
        if (component->h_samp_factor > (c == 0 ? 2 : 1) ||
            component->v_samp_factor > component->h_samp_factor ||
            component->quant_tbl_no >= NUM_QUANT_TBLS ||
            !info->quant_tbl_ptrs[component->quant_tbl_no])
            return false;
    }
    int across = is_gray ? 1 : info->max_h_samp_factor; /* gray's sampling factors mean nothing */
    int down = is_gray ? 1 : info->max_v_samp_factor;
    *scan = (FvJpegScan){
        .luma_across = across,
        .luma_down = down,
        .mcu_blocks = across * down + info->num_components - 1,
        .mcus_across = FV_DIV_UP((int)info->image_width, across * DCTSIZE),
        .mcus_down = FV_DIV_UP((int)info->image_height, down * DCTSIZE),
    };
    return true;
}

static bool has_baseline_tables(const struct jpeg_decompress_struct *info,
                                const jpeg_component_info *component)
{
    return component->dc_tbl_no < 2 && component->ac_tbl_no < 2 &&
           fv_jpeg_codes_fit(info->dc_huff_tbl_ptrs[component->dc_tbl_no], true) &&
           fv_jpeg_codes_fit(info->ac_huff_tbl_ptrs[component->ac_tbl_no], false);
}

static bool is_usual(const struct jpeg_decompress_struct *info)
{
    if (info->progressive_mode || info->comps_in_scan != info->num_components)
        return false;
    for (int c = 0; c < info->num_components; c++)
        if (info->cur_comp_info[c] != &info->comp_info[c] ||
            !has_baseline_tables(info, &info->comp_info[c]))
            return false;
    /* With one table for all, nothing in the codes tells a thread which block it is in. */
    return info->num_components == 1 ||
           info->comp_info[0].ac_tbl_no != info->comp_info[1].ac_tbl_no;
}

static const jpeg_component_info *component_of(const struct jpeg_decompress_struct *info,
                                               const FvJpegScan *scan, int block)
{
    return &info->comp_info[FV_MAX(block + 1 - scan->luma_across * scan->luma_down, 0)];
}

/* A flat block is a DC difference of 0 and an end of block, which are both symbol 0. */
static void find_flat_mcu(FvJpegScan *scan, const struct jpeg_decompress_struct *info)
{
    uint64_t codes = 0;
    int bits = 0;
    for (int i = 0; i < 2 * scan->mcu_blocks; i++) {
        const jpeg_component_info *component = component_of(info, scan, i / 2);
        FvJpegCode code = fv_jpeg_find_code(i % 2 ? info->ac_huff_tbl_ptrs[component->ac_tbl_no]
                                                  : info->dc_huff_tbl_ptrs[component->dc_tbl_no],
                                            0);
        codes = codes << code.length | code.bits;
        bits += code.length;
        if (code.length == 0 || bits > 32)
            return;
    }
    scan->flat_codes = (uint32_t)(codes << (32 - bits));
    scan->flat_bits = bits;
}

bool fv_jpeg_plan_scan(FvJpegScan *scan, const struct jpeg_decompress_struct *info, size_t size)
{
    if (!fv_jpeg_plan_mcus(scan, info) || !is_usual(info) || size > MAX_SCAN_BYTES)
        return false;
    int mcus = scan->mcus_across * scan->mcus_down;
    scan->restart_interval = info->restart_interval ? (int)info->restart_interval : mcus;
    scan->interval_count = FV_DIV_UP(mcus, scan->restart_interval);
    scan->chunk_bytes = size <= SMALL_SCAN_BYTES ? CHUNK_BYTES / 2 : CHUNK_BYTES;
    scan->tries = size < LARGE_SCAN_BYTES ? scan->mcu_blocks : 1;
    scan->chunk_count = (int)size / scan->chunk_bytes + scan->interval_count;
    for (int block = 0; block < scan->mcu_blocks; block++) {
        const jpeg_component_info *component = component_of(info, scan, block);
        scan->second_tables |= (unsigned)(component->dc_tbl_no | component->ac_tbl_no << 8)
                               << block;
    }
    find_flat_mcu(scan, info);
    /* A block takes at least two bits, so a file that is too short costs no memory. */
    return fv_jpeg_block_count(scan) <= FV_MIN(MAX_BLOCKS, 4 * size);
}

/* ---- The data ---- */

void fv_jpeg_pack_quantization(FvJpegTables *tables, const struct jpeg_decompress_struct *info)
{
    for (int c = 0; c < info->num_components; c++)
        memcpy(tables->quantization[c],
               info->quant_tbl_ptrs[info->comp_info[c].quant_tbl_no]->quantval,
               sizeof tables->quantization[c]);
}

static void pack_tables(FvJpegTables *tables, const struct jpeg_decompress_struct *info)
{
    memset(tables, 0, sizeof *tables);
    for (int c = 0; c < info->num_components; c++) {
        const jpeg_component_info *component = &info->comp_info[c];
        int dc = component->dc_tbl_no, ac = component->ac_tbl_no;
        if (!tables->codes[dc][0])
            fv_jpeg_tabulate_codes(tables->codes[dc], info->dc_huff_tbl_ptrs[dc], true);
        if (!tables->codes[2 + ac][0])
            fv_jpeg_tabulate_codes(tables->codes[2 + ac], info->ac_huff_tbl_ptrs[ac], false);
    }
    fv_jpeg_pack_quantization(tables, info);
}

int fv_jpeg_unstuff(uint8_t *codes, uint32_t *size, FvBytes *data)
{
    for (*size = 0; data->size >= 2; ++*size) {
        const uint8_t *mark = memchr(data->data, 0xff, data->size - 1);
        if (!mark)
            break;
        size_t run = (size_t)(mark - data->data);
        memcpy(codes + *size, data->data, run + 1);
        *size += (uint32_t)run;
        *data = (FvBytes){mark + 2, data->size - run - 2};
        if (mark[1])
            return mark[1];
    }
    return 0;
}

bool fv_jpeg_pack_scan(FvJpegScan *scan, const struct jpeg_decompress_struct *info, FvBytes data,
                       uint8_t *memory)
{
    FvJpegInterval *intervals = (FvJpegInterval *)(memory + sizeof(FvJpegTables));
    uint8_t *codes = memory + fv_jpeg_chunks_offset(scan);
    uint32_t chunk = 0, chunk_bytes = (uint32_t)scan->chunk_bytes;
    for (int i = 0; i < scan->interval_count; i++) {
        uint32_t size;
        int due = i + 1 < scan->interval_count ? JPEG_RST0 + i % 8 : JPEG_EOI;
        if (fv_jpeg_unstuff(codes, &size, &data) != due || size == 0)
            return false;
        size_t room = FV_ROUND_UP((size_t)size, chunk_bytes);
        memset(codes + size, 0, room - size + chunk_bytes);
        intervals[i] = (FvJpegInterval){chunk, size};
        chunk += (uint32_t)(room / chunk_bytes);
        codes += room;
    }
    pack_tables((FvJpegTables *)memory, info);
    scan->chunk_count = (int)chunk;
    scan->packed = memory;
    return true;
}
