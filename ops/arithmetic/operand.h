/* The second operand of a step that combines two: a number, or another image. */
#pragma once

#include "ops/op.h"

typedef struct {
    FvList value;
    FvImage other;
} FvOperand;

/* Rows for the members `value` and `other`. */
#define FV_OPERAND_PARAMS(Args)                                        \
    FV_OPTIONAL_LIST(Args, value, -FV_MAX_VALUE, FV_MAX_VALUE,         \
                     "One number, or one for each color; white is 1"), \
        FV_OPTIONAL_IMAGE(                                             \
            Args, other, FV_OPERAND,                                   \
            "In place of value: an image of the same size, whose alpha plays no part")

/* Fails the job unless there is an operand, and it fits `in`. */
bool fv_check_operand(FvExec *x, FvImage in, FvList value, FvImage other);

/* Gives `in` and `operand` as many colors each. False, with the job failed, if they do not fit. */
bool fv_pair_operands(FvProgram *p, FvPixel *in, FvPixel *operand, FvList value, FvImage other);
