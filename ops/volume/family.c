#include "ops/op.h"

#define OPS(X) X(project) X(slice)

FV_FAMILY(volume, OPS);
