/* Pixels that are looked up: those of a palette, and grays that are packed or have a tRNS chunk. */
#pragma once

#include "codec/png/layout.h"

bool fv_png_is_indexed(const FvPngLayout *layout);
void fv_png_read_palette(FvPngPalette *palette, const FvPngLayout *layout);

/* Both images are gapless and interleaved, and `indices` is as the layout's `lines`. */
void fv_png_expand(FvImage pixels, FvImage indices, const FvPngPalette *palette);
