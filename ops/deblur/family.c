#include "ops/op.h"

#define OPS(X) X(deconvolve)

FV_FAMILY(deblur, OPS);
