/* Huffman tables for skipping through a block. Values are not wanted, so one look-up can pass
 * several codes with the bits that follow each. */
#pragma once

#include "codec/jpeg/libjpeg.h"
#include "core/base.h"

enum { FV_JPEG_LOOKUP_BITS = 12, FV_JPEG_LONGEST_CODE = 16 };

typedef struct {
    _Alignas(4) uint8_t bits; /* 0 where a table has no answer */
    uint8_t advance;          /* in coefficients; past any block's end for a bad code */
    bool ends_block;
} FvJpegStep;

typedef struct {
    FvJpegStep one[1 << FV_JPEG_LOOKUP_BITS];
    FvJpegStep several[1 << FV_JPEG_LOOKUP_BITS]; /* of AC tables only */
    const JHUFF_TBL *table;
    bool is_dc;
} FvJpegCodes;

/* Takes NULL, which is not. */
bool fv_jpeg_table_is_sound(const JHUFF_TBL *table, bool is_dc);

/* The table is sound, and outlives `codes`. */
void fv_jpeg_prepare_codes(FvJpegCodes *codes, const JHUFF_TBL *table, bool is_dc);

/* Both look at the top bits of `window`. */
FvJpegStep fv_jpeg_search_code(const FvJpegCodes *codes, uint64_t window);

static inline FvJpegStep fv_jpeg_next_code(const FvJpegCodes *codes, uint64_t window)
{
    FvJpegStep step = codes->one[window >> (64 - FV_JPEG_LOOKUP_BITS)];
    return step.bits ? step : fv_jpeg_search_code(codes, window);
}
