/* APNG's frames. */
#pragma once

#include "codec/png/layout.h"

/* Fills the source's pixels with a page after the first. The source's state begins with its
 * FvPngLayout. */
bool fv_png_decode_page(FvSource *source, int page, const FvCancelToken *cancel, FvError *error);
