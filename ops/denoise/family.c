#include "ops/op.h"

#define OPS(X) X(median) X(percentile)

FV_FAMILY(denoise, OPS);
