/* APNG's frames. */
#pragma once

#include "codec/png/layout.h"

/* Fills the input's pixels with a page after the first. The input's state begins with its
 * FvPngLayout. */
bool fv_png_decode_page(FvInput *input, int page, const FvCancelToken *cancel, FvError *error);

/* Completes the timing of page 0, which is decoded as any still image is. */
void fv_png_time_first_page(FvInput *input);
