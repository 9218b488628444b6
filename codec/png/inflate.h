/* Inflates a PNG's scanlines on the host with ISA-L, and checks the chunks' CRCs, the Adler-32 and
 * every filter byte. A function's scratch is the most that it takes from the pool meanwhile. */
#pragma once

#include "codec/png/layout.h"

/* On this thread, straight from the IDAT chunks. */
bool fv_inflate_scanlines(FvInput *input, const FvPngLayout *layout, uint8_t *scanlines,
                          const FvCancelToken *cancel, FvError *error);
size_t fv_inflate_scanlines_scratch(const FvPngLayout *layout);

/* Unfilters them too, into a gapless image for each pass, as fv_png_lines shapes it. Idle cores
 * help. */
bool fv_inflate_lines(FvInput *input, const FvPngLayout *layout, const FvImage *passes,
                      int pass_count, const FvCancelToken *cancel, FvError *error);
size_t fv_inflate_lines_scratch(const FvPngLayout *layout);
