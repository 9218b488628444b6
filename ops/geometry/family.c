#include "ops/op.h"

#define OPS(X) X(resize) X(crop)

FV_FAMILY(geometry, OPS);
