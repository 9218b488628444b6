#include "ops/op.h"

#define OPS(X) X(canny)

FV_FAMILY(features, OPS);
