/* Finds a TIFF's pages by following its chain of directories. libtiff would parse each in full, and
 * a small file can make that take minutes. Thumbnails and masks are not pages. */
#pragma once

#include "codec/page_cursor.h"
#include "codec/tiff/ifd.h"

typedef enum { FV_CHAIN_ENDS, FV_CHAIN_IS_CUT, FV_CHAIN_IS_ENDLESS } FvTiffChain;

/* Moves the index to the wanted page, and counts the pages unless it has them. Its offset is 0
 * where that page is not there, or not whole. */
FvTiffChain fv_tiff_find_page(FvBytes file, int wanted, FvPageIndex *index);

/* DNG and most makers' raw files are TIFFs, whose first image is only a preview. */
bool fv_tiff_is_camera_raw(FvBytes file);
