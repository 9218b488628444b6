#include "ops/op.h"

#define OPS(X) X(gaussian)

FV_FAMILY(linear, OPS);
