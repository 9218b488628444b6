#include "ops/op.h"

#define OPS(X) X(canny) X(corners) X(lines)

FV_FAMILY(features, OPS);
