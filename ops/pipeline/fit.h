/* Fitting samples into an integer file, so that a quantity is neither clipped nor flattened. */
#pragma once

#include "ops/pipeline/flow.h"

/* Leaves the flow's colors from 0 to 1, which the delivery's type then spans, and notes in
 * x->scaling what its integers stand for. Alpha is straight by now. */
void fv_flow_fit(FvFlow *flow, FvDelivery delivery);
