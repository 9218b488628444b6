#include "ops/op.h"

#define OPS(X) X(convert)

FV_FAMILY(color, OPS);
