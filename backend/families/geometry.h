/* Primitives that move pixels: copying and padding, resizing and warping. */
#pragma once

#include "backend/formulas/resample.h"
#include "core/image.h"
#include "core/sample.h"
#include "core/stream.h"

/* Where `warp` reads for each pixel of its dst. Pixels' centers lie at whole coordinates. */
typedef struct {
    FvImage coordinates; /* dst's size, with an x and a y; without channels, the pixel's own */
    double matrix[9];    /* by rows; takes that (x, y, 1) to a multiple of the point in src */
    FvFilter filter;     /* POINT, LINEAR or CUBIC */
    FvBorder border;
    FvImage fill; /* one pixel of F32: for FV_BORDER_ZERO's zeros, and points that are not finite */
} FvWarp;

typedef struct {
    /* dst(x, y) = src(x - left, y - top), for a dst of any size. Between equal types (any
     * of them) it copies the bits. */
    void (*extend)(FvStream *s, FvImage dst, FvImage src, int left, int top, FvBorder border);

    /* dst has any size. With FV_FILTER_POINT on both axes it copies I32 to I32 too. */
    void (*resample)(FvStream *s, FvImage dst, FvImage src, FvSampling along_x, FvSampling along_y);

    /* Interpolates src, without antialiasing, for a dst of any size. With FV_FILTER_POINT it copies
     * I32 to I32 too, with a fill of 0. */
    void (*warp)(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp);
} FvGeometryTable;
