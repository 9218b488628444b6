/* Fewer bits a pixel, with no loss, for an 8-bit image of few colors: a palette, or packed grays.
 */
#pragma once

#include "codec/buffer.h"
#include "core/image.h"

enum {
    FV_PNG_MAX_COLORS = 256,
    FV_PNG_PALETTE_CHUNKS_BYTES = 4 * FV_PNG_MAX_COLORS + 32, /* at most */
};

typedef struct {
    int depth;       /* 1, 2, 4 or 8 bits */
    bool is_indexed; /* else the colors are just the grays of that depth */
    int count;
    uint32_t colors[FV_PNG_MAX_COLORS]; /* alpha, red, green and blue, from the top byte down */
} FvPngReduction;

/* False where there is none. Of a gray image that `stays_gray`, it makes no palette. */
bool fv_png_find_reduction(FvPngReduction *reduction, FvImage pixels, bool stays_gray);

/* `lines` has a byte for each byte of the packed rows. */
void fv_png_reduce(FvImage lines, FvImage pixels, const FvPngReduction *reduction);

/* PLTE, and tRNS unless all colors are opaque. */
bool fv_png_palette_append(FvBuffer *file, const FvPngReduction *reduction, FvError *error);
