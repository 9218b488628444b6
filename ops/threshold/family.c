#include "ops/op.h"

#define OPS(X) X(threshold) X(adaptive)

FV_FAMILY(threshold, OPS);
