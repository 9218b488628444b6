/* APNG: a later page is the canvas as it stands once that frame is drawn. */
#pragma once

#include "codec/png/layout.h"

/* Fills the source's pixels with a page after the first. */
bool fv_png_read_page(FvSource *source, const FvPngLayout *layout, int page,
                      const FvCancelToken *cancel, FvError *error);
size_t fv_png_page_scratch(const FvSource *source);
