#include "ops/op.h"

#define OPS(X) X(invert)

FV_FAMILY(tone, OPS);
