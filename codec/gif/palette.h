/* Color quantization: an image as indices into a palette of its own. */
#pragma once

#include "codec/buffer.h"
#include "core/image.h"
#include "core/stream.h"

enum { FV_PALETTE_SIZE = 256 };

typedef struct {
    uint8_t colors[FV_PALETTE_SIZE][3];
    int count;
    int clear; /* the index that stands for no color, or -1 */
} FvPalette;

size_t fv_quantize_scratch(FvImage image);

/* `image` has 8 bits and interleaved pixels. `indices` has a byte for each, which on entry says
 * whether the pixel is to be clear. Colors that fit a palette are kept exactly. Others get one by
 * median cut and k-means, and Floyd-Steinberg dithering. `wants_clear` asks for that index even
 * if no pixel has it. */
bool fv_quantize(FvImage image, uint8_t *indices, FvPalette *palette, bool wants_clear,
                 FvPool *pool, const FvCancelToken *cancel, FvError *error);
