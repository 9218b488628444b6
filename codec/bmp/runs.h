/* The run-length coding of BMP's 4-bit and 8-bit indices. */
#pragma once

#include "core/base.h"

/* Fills `indices`, a byte for each pixel, in the file's order of rows. What the runs pass over is
 * index 0, and what overhangs a row is dropped. False where they end before the image does. */
bool fv_bmp_expand_runs(uint8_t *indices, size_t width, size_t height, FvBytes runs, int bits);
