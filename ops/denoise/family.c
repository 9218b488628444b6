#include "ops/op.h"

#define OPS(X) X(median) X(percentile) X(bilateral) X(guided) X(tv)

FV_FAMILY(denoise, OPS);
