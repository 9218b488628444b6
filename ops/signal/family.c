#include "ops/op.h"

#define OPS(X) X(diff) X(window) X(fir) X(resample) X(correlate) X(crossings)

FV_FAMILY(signal, OPS);
