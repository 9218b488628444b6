#include "ops/op.h"

/* clang-format off */
#define OPS(X)                                                                         \
    X(erode) X(dilate) X(open) X(close) X(tophat) X(blackhat) X(gradient) X(fillholes) \
    X(despeckle) X(clearborder) X(distance) X(reconstruct) X(thin)
/* clang-format on */

FV_FAMILY(morphology, OPS);
