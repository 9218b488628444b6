#include "ops/op.h"

#define OPS(X) X(stats) X(locate) X(histogram) X(integral) X(compare) X(placeholder)

FV_FAMILY(measure, OPS);
