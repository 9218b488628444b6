#include "ops/op.h"

#define OPS(X) X(threshold) X(adaptive) X(hysteresis)

FV_FAMILY(threshold, OPS);
