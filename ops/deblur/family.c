#include "ops/op.h"

#define OPS(X) X(deconvolve) X(shock) X(psf) X(deblur) X(sharpness)

FV_FAMILY(deblur, OPS);
