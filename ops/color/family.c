#include "ops/op.h"

#define OPS(X) X(convert) X(gray)

FV_FAMILY(color, OPS);
