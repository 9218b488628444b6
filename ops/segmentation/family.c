#include "ops/op.h"

#define OPS(X) X(label) X(regions) X(floodfill)

FV_FAMILY(segmentation, OPS);
