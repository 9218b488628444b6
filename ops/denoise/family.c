#include "ops/op.h"

#define OPS(X) X(median) X(percentile) X(guided) X(tv)

FV_FAMILY(denoise, OPS);
