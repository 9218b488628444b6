#include "ops/op.h"

#define OPS(X) X(threshold)

FV_FAMILY(threshold, OPS);
