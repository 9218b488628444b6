/* Follows a file's wide integers through the steps, so that none is rounded unnoticed. A count can
 * spare its eighth digit, with a warning. A label cannot. */
#pragma once

#include "ops/op.h"
#include "ops/pipeline/flow.h"

/* For a part of the request. Waits where it has such integers. */
void fv_measure_digits(FvExec *x, FvDescribedImage *part);
/* After each step. */
void fv_follow_digits(FvFlow *flow, const FvOpDef *op);
/* Before a reply of floats. */
void fv_check_digits(FvExec *x);
