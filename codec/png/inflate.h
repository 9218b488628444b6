/* Inflates a PNG's scanlines on the host with ISA-L, straight from its IDAT chunks. It checks their
 * CRCs, the Adler-32 and every filter byte. */
#pragma once

#include "codec/png/layout.h"

bool fv_inflate_scanlines(const FvSource *source, const FvPngLayout *layout, uint8_t *scanlines,
                          const FvWatch *watch, FvError *error);

/* Unfilters them too, into a gapless image in the shape of the layout's `lines`. */
bool fv_inflate_lines(const FvSource *source, const FvPngLayout *layout, void *lines,
                      const FvWatch *watch, FvError *error);

/* The most that either takes from the pool meanwhile. */
size_t fv_inflate_scratch(const FvPngLayout *layout);
