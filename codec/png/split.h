/* Inflates one zlib stream on several cores, from guessed block starts
 * (backend/codec/block_starts.h). ISA-L does the inflating, which by itself takes one core.
 *
 * In CPU time (least of 25 runs), a photo's 16.5 MB stream takes ISA-L alone 53 ms, and 57, 66 or
 * 85 ms in 4, 8 or 16 slices. So with an idle core for each, this is at most 3.7, 6.4 or 10 times
 * as fast. For streams of 1.4 to 1.8 MB in 4 slices, the bound is 1.5 to 2.5. */
#pragma once

#include "backend/codec/png_stages.h"

/* Into how many slices a stream is worth cutting on this many cores; 0 if it is not. */
int fv_split_count(const FvPngImageData *data, size_t size, int cores);
size_t fv_split_scratch(const FvPngImageData *data, size_t size, int slices);

/* True if the chunks' CRCs are right and their stream gives just `size` bytes with the right
 * Adler-32. False is no verdict on the file: the serial inflater gives that. */
bool fv_split_inflate(FvPool *pool, uint8_t *output, size_t size, const FvPngImageData *data,
                      int slices);
