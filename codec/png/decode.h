/* Decodes a PNG's image, or one frame of it, on the host. */
#pragma once

#include "codec/png/layout.h"

/* `pixels` is gapless and interleaved, with the input's channels and the layout's size. */
bool fv_png_decode(FvInput *input, const FvPngLayout *layout, FvImage pixels,
                   const FvCancelToken *cancel, FvError *error);
size_t fv_png_decode_scratch(const FvPngLayout *layout, FvImage pixels);
