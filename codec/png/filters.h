/* PNG's row filters on the host. Pixels are gapless, interleaved, and in the machine's byte order;
 * scanlines are as backend/codec/png_stages.h has them. */
#pragma once

#include "backend/codec/png_stages.h"

/* Writes the scanlines of these rows. `scanlines` is where the first of them goes. */
void fv_png_filter(uint8_t *scanlines, FvImage pixels, int first_row, int row_count);

/* The reverse, which needs the row above them done, and spoils `scanlines`. */
void fv_png_unfilter(FvImage pixels, int first_row, int row_count, uint8_t *scanlines);
void fv_png_unfilter_in_tiles(FvImage pixels, uint8_t *scanlines, int cores); /* all rows */
