#include "ops/op.h"

#define OPS(X) X(stats) X(locate) X(histogram) X(integral) X(compare)

FV_FAMILY(measure, OPS);
