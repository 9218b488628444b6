#include "ops/op.h"

#define OPS(X) \
    X(median)  \
    X(percentile) X(bilateral) X(guided) X(nlmeans) X(tv) X(inpaint) X(wiener) X(deviation)

FV_FAMILY(denoise, OPS);
