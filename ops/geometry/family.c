#include "ops/op.h"

/* clang-format off */
#define OPS(X)                                                                               \
    X(resize) X(crop) X(pad) X(trim) X(flip) X(transpose) X(rotate) X(affine) X(perspective) \
    X(remap) X(pyramid) X(deskew)
/* clang-format on */

FV_FAMILY(geometry, OPS);
