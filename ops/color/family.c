#include "ops/op.h"

/* clang-format off */
#define OPS(X)                                                                          \
    X(convert) X(gray) X(channel) X(merge) X(colorspace) X(linearize) X(srgb) X(matrix) \
    X(demosaic) X(lut) X(colormap) X(flatten) X(composite) X(text)
/* clang-format on */

FV_FAMILY(color, OPS);
