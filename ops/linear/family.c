#include "ops/op.h"

/* clang-format off */
#define OPS(X)                                                                           \
    X(gaussian) X(box) X(convolve) X(unsharp) X(sobel) X(scharr) X(prewitt) X(laplacian) \
    X(dog) X(gabor)
/* clang-format on */

FV_FAMILY(linear, OPS);
