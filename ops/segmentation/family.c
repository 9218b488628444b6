#include "ops/op.h"

#define OPS(X) X(label)

FV_FAMILY(segmentation, OPS);
