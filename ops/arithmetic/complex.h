/* Arithmetic on complex samples: a spectrum, or a recording of I and Q. */
#pragma once

#include "ops/arithmetic/operand.h"

/* Each is an operation's `run_complex`. The last four take an FvOperand. */
FvImage fv_complex_abs(FvExec *x, FvImage in, const void *args);
FvImage fv_complex_add(FvExec *x, FvImage in, const void *args);
FvImage fv_complex_subtract(FvExec *x, FvImage in, const void *args);
FvImage fv_complex_multiply(FvExec *x, FvImage in, const void *args);
FvImage fv_complex_divide(FvExec *x, FvImage in, const void *args);

/* Runs a linear step that keeps the size on the real and the imaginary part in turn. */
FvImage fv_on_both_parts(FvExec *x, FvImage in, const void *args,
                         FvImage (*run)(FvExec *x, FvImage in, const void *args));
