/* `depth=1`: an image as black and white. */
#pragma once

#include "core/image.h"

/* Packs a row of U8 gray or RGB from the top bit of each byte. A pixel is white from half of the
 * full luminance on. Bits past the row's end are 0. */
void fv_pack_bilevel(uint8_t *bits, FvImage image, int y, bool black_is_one);
