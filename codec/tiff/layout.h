/* Where strips or tiles lie and how they are coded, for the files that are decoded without libtiff:
 * stored, LZW or deflate, of whole bytes. This runs in the daemon, and trusts nothing. */
#pragma once

#include "backend/codec/tiff_stages.h"
#include "codec/numbers.h"
#include "codec/tiff/ifd.h"

typedef struct {
    FvIfdEntry offsets, sizes;
} FvTiffTables;

/* Of one page, or of a stack's pages, each below the one before. */
typedef struct {
    FvBytes file;
    FvImage page; /* the shape of each */
    FvNumberFormat format;
    FvTiffCoding coding;
    int across, down, planes; /* of a page's segments */
    int page_count, count;    /* the second of all segments */
    FvTiffTables *tables;     /* for each page */
} FvTiffLayout;

/* False for any other file, and unless the samples of this directory and those after it are just as
 * many as `stored` has, and become its type. Close it in either case. */
bool fv_tiff_find_layout(FvTiffLayout *layout, FvIfd directory, FvImage stored);
void fv_tiff_close_layout(FvTiffLayout *layout);

/* It lies within the file. */
FvTiffSegment fv_tiff_segment(const FvTiffLayout *layout, int index);

/* All pages as one interleaved image. */
FvImage fv_tiff_pages(const FvTiffLayout *layout, void *data);
