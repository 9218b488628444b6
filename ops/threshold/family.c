#include "ops/op.h"

#define OPS(X) X(threshold) X(adaptive) X(hysteresis) X(inrange) X(replace)

FV_FAMILY(threshold, OPS);
