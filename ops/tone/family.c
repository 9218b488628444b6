#include "ops/op.h"

#define OPS(X) \
    X(adjust)  \
    X(gamma) X(normalize) X(standardize) X(equalize) X(clahe) X(histmatch) X(invert) X(clamp)

FV_FAMILY(tone, OPS);
