/* Where a page's strips or tiles lie and how they are coded, for the files that are decoded without
 * libtiff: stored, LZW or deflate, of whole bytes. This runs in the daemon, and trusts nothing. */
#pragma once

#include "backend/codec/tiff_stages.h"
#include "codec/numbers.h"
#include "codec/tiff/ifd.h"

typedef struct {
    FvBytes file;
    FvImage page; /* its shape */
    FvNumberFormat format;
    FvTiffCoding coding;
    FvIfdEntry offsets, sizes;
    int across, down, count; /* of segments */
} FvTiffLayout;

/* False for any other file, and unless the directory's samples become just `page`. */
bool fv_tiff_find_layout(FvTiffLayout *layout, FvIfd directory, FvImage page);

/* It lies within the file. */
FvTiffSegment fv_tiff_segment(const FvTiffLayout *layout, int index);
