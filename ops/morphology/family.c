#include "ops/op.h"

#define OPS(X) X(erode) X(dilate) X(open) X(close) X(tophat) X(blackhat) X(gradient)

FV_FAMILY(morphology, OPS);
