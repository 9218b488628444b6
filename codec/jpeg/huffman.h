/* Huffman tables as libjpeg holds them, and from those to the ones of backend/codec/jpeg_scan.h. */
#pragma once

#include "backend/codec/jpeg_scan.h"
#include "codec/jpeg/libjpeg.h"

typedef struct {
    uint32_t bits;
    int length;
} FvJpegCode;

/* Whether a table is there, is valid, and has its long codes where ours can hold them. The next two
 * functions take no other. */
bool fv_jpeg_codes_fit(const JHUFF_TBL *table, bool is_dc);

/* Of length 0 where the symbol has none. */
FvJpegCode fv_jpeg_find_code(const JHUFF_TBL *table, int symbol);

/* No entry is 0. */
void fv_jpeg_tabulate_codes(uint16_t entries[FV_JPEG_CODES], const JHUFF_TBL *table, bool is_dc);

/* Gives a table that was fitted to a sample a code for each symbol of `standard` too. */
void fv_jpeg_complete_codes(JHUFF_TBL *table, const JHUFF_TBL *standard);
