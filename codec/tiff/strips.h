/* Writes a page's pixels, and the tags that say how they are coded. */
#pragma once

#include "codec/writer.h"

#include <tiffio.h>

/* After the page's other tags. `image` is gapless, and is destroyed. False with no error where
 * libtiff complains. */
bool fv_tiff_write_strips(TIFF *tiff, FvImage image, const FvSink *sink,
                          const FvCancelToken *cancel, FvError *error);
/* The most that it holds beside the sink's pixels and the file. */
size_t fv_tiff_strips_scratch(const FvSink *sink);
/* Compresses one gapless strip, which is destroyed. 0 without memory, or once the job is canceled.
 */
size_t fv_tiff_deflate(uint8_t *output, size_t room, FvImage strip, int level,
                       const FvCancelToken *cancel);

static inline int fv_tiff_sample_format(FvType type)
{
    return type == FV_F32   ? SAMPLEFORMAT_IEEEFP
           : type == FV_I32 ? SAMPLEFORMAT_INT
           : type == FV_C64 ? SAMPLEFORMAT_COMPLEXIEEEFP
                            : SAMPLEFORMAT_UINT;
}
