#include "ops/op.h"

#define OPS(X) X(resize) X(crop) X(pad) X(trim) X(flip) X(transpose) X(rotate)

FV_FAMILY(geometry, OPS);
