#include "ops/op.h"

#define OPS(X) X(label) X(regions) X(floodfill) X(watershed) X(split) X(contours)

FV_FAMILY(segmentation, OPS);
