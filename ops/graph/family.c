#include "ops/op.h"

#define OPS(X) X(superpixels) X(segment) X(colorize) X(path)

FV_FAMILY(graph, OPS);
