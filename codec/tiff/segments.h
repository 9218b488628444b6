/* Decodes a page's strips or tiles in parallel, on the cores or with the back end's stages. False
 * with no error is no verdict on the file: libtiff gives that. */
#pragma once

#include "codec/reader.h"
#include "codec/tiff/layout.h"

extern const FvFastPath fv_tiff_fast_path;

/* `page` is interleaved, in the layout's shape. The scratch comes from the pool. */
bool fv_tiff_decode_segments(const FvTiffLayout *layout, FvImage page, FvPool *pool,
                             const FvCancelToken *cancel, FvError *error);
size_t fv_tiff_segments_scratch(const FvTiffLayout *layout);

/* Copies gapless samples into a row of one channel among others. */
void fv_tiff_spread(FvImage row, const uint8_t *samples);
