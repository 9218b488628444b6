/* From a TIFF page's samples to gray or RGB. Images are gapless and interleaved, and where `rgb`
 * has alpha, it is the samples' last channel. */
#pragma once

#include "core/error.h"
#include "core/image.h"

#include <tiffio.h>

/* For WhiteIsZero. Only U8 and U16 have a white to count from, so the rest stay as they are. */
void fv_tiff_invert(FvImage gray);

/* `indices` are U8, of at most `bits` bits. False where the page has no palette. */
bool fv_tiff_look_up(TIFF *tiff, FvImage rgb, FvImage indices, int bits);

/* `inks` are U8 or U16, and are destroyed. */
void fv_tiff_mix_inks(FvImage rgb, FvImage inks, FvBytes profile);

/* `lab` is U8 or U16 with signed a and b, has rgb's channels, and is destroyed. */
bool fv_tiff_convert_lab(FvImage rgb, FvImage lab, FvError *error);

/* From what libtiff's RGBA interface gives. */
void fv_tiff_unpack(FvImage rgb, const uint32_t *packed);
