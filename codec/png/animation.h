/* APNG's frames. */
#pragma once

#include "codec/png/layout.h"

/* Fills the source's pixels with a page after the first. The source's state begins with its
 * FvPngLayout. */
bool fv_png_decode_page(FvSource *source, int page, const FvCancelToken *cancel, FvError *error);

/* Completes the timing of page 0, which is decoded as any still image is. */
void fv_png_time_first_page(FvSource *source);
