/* Inflates a PNG's scanlines on the host with ISA-L, and checks the chunks' CRCs, the Adler-32 and
 * every filter byte. A function's scratch is the most that it takes from the pool meanwhile. */
#pragma once

#include "codec/png/layout.h"

/* On this thread, straight from the IDAT chunks. */
bool fv_inflate_scanlines(const FvSource *source, const FvPngLayout *layout, uint8_t *scanlines,
                          const FvCancelToken *cancel, FvError *error);
size_t fv_inflate_scanlines_scratch(const FvPngLayout *layout);

/* Unfilters them too, into a gapless image in the shape of the layout's `lines`. Idle cores help.
 */
bool fv_inflate_lines(const FvSource *source, const FvPngLayout *layout, void *lines,
                      const FvCancelToken *cancel, FvError *error);
size_t fv_inflate_lines_scratch(const FvPngLayout *layout);
