/* From a TIFF page's samples to gray or RGB. Images are gapless and interleaved, and where `rgb`
 * has alpha, it is the samples' last channel. */
#pragma once

#include "core/error.h"
#include "core/image.h"

#include <tiffio.h>

/* Makes channel `alpha` the last, and keeps the order of the others. */
void fv_tiff_move_alpha_last(FvImage samples, int alpha);

/* For WhiteIsZero. Integers that have become floats have no white, and v becomes -1 - v. */
void fv_tiff_invert(FvImage gray, bool are_integers);

/* `samples` is U8 or U16. With `is_lab`, the second and third channels are signed. */
void fv_tiff_unpremultiply(FvImage samples, bool is_lab);

/* `indices` are U8, of at most `bits` bits. False where the page has no palette. */
bool fv_tiff_look_up(TIFF *tiff, FvImage rgb, FvImage indices, int bits);

/* `inks` are U8 or U16, and are destroyed. */
void fv_tiff_mix_inks(FvImage rgb, FvImage inks, FvBytes profile);

/* `lab` is U8 or U16 with signed a and b, has rgb's channels, and is destroyed. */
bool fv_tiff_convert_lab(FvImage rgb, FvImage lab, FvError *error);

/* From what libtiff's RGBA interface gives. */
void fv_tiff_unpack(FvImage rgb, const uint32_t *packed);
