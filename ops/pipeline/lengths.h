/* The option dpr, in a run. */
#pragma once

#include "ops/pipeline/steps.h"

/* Takes back, from the lengths in `args`, as much of dpr as the original has no pixels for.
 * `*share` is what remains of them. It is 0 at first, and the first step that dpr applies to sets
 * it. */
void fv_limit_lengths(const FvExec *x, const FvStep *step, FvImage in, void *args, double *share);
