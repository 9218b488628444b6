#include "ops/op.h"

#define OPS(X) X(gaussian) X(box) X(convolve) X(unsharp) X(sobel) X(scharr) X(prewitt)

FV_FAMILY(linear, OPS);
