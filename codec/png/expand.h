/* From unfiltered lines to pixels: palettes, packed grays, a tRNS color, and Adam7's passes. */
#pragma once

#include "codec/png/layout.h"

/* Whether pixels are looked up: those of a palette, and 8-bit or packed grays with a tRNS chunk. */
bool fv_png_is_indexed(const FvPngLayout *layout);
void fv_png_read_palette(FvPngPalette *palette, const FvPngLayout *layout);

/* `lines` is gapless, in the shape that fv_png_lines gives. `pixels` is interleaved, and may skip
 * rows and columns. */
void fv_png_expand(FvImage pixels, FvImage lines, const FvPngLayout *layout);
