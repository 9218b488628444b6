/* Finds a TIFF's pages by following its chain of directories. libtiff would parse each in full, and
 * a small file can make that take minutes. Thumbnails and masks are not pages. */
#pragma once

#include "core/base.h"

typedef struct {
    int count;
    uint64_t wanted_at; /* the offset of the wanted page's directory, or 0 */
    enum { FV_CHAIN_ENDS, FV_CHAIN_IS_CUT, FV_CHAIN_IS_ENDLESS } chain;
} FvTiffPages;

/* `bytes` begin with a TIFF's or BigTIFF's signature. */
FvTiffPages fv_tiff_find_pages(FvBytes bytes, int wanted);
