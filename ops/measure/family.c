#include "ops/op.h"

#define OPS(X) X(stats) X(histogram)

FV_FAMILY(measure, OPS);
