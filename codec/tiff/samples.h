/* Reads a page's strips or tiles, of one plane or several, into one interleaved image. */
#pragma once

#include "codec/reader.h"
#include "codec/tiff/file.h"

typedef struct {
    TIFF *tiff;
    FvTiffFile file;
    int bits;
    FvNumberFormat format; /* unless the bits make no whole bytes */
    bool are_indices;      /* into a palette, so they are not scaled */
    bool is_planar;
    FvRounding *rounding; /* the input's */
} FvTiffPage;

/* What fv_tiff_read_samples holds beside `samples`. */
size_t fv_tiff_samples_scratch(const FvTiffPage *page, FvImage samples);

/* Where the file holds `samples` as they are in memory, in strips without gaps; else 0. */
size_t fv_tiff_samples_offset(const FvTiffPage *page, FvImage samples);

/* `samples` has the page's size and channels, in the type that its numbers become. False with no
 * error where libtiff complains. */
bool fv_tiff_read_samples(const FvTiffPage *page, FvImage samples, FvPool *pool,
                          const FvCancelToken *cancel, FvError *error);
