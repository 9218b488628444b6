#include "ops/op.h"

/* clang-format off */
#define OPS(X)                                                                            \
    X(add) X(subtract) X(multiply) X(divide) X(absdiff) X(min) X(max) X(and) X(or) X(xor) \
    X(bitshift) X(greater) X(less) X(atan2) X(blend) X(abs) X(sqrt) X(log) X(exp)         \
    X(angle) X(real) X(imag) X(conj)
/* clang-format on */

FV_FAMILY(arithmetic, OPS);
