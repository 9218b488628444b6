/* Steps work in cycles a sample. With unit=hz, the user's frequencies are converted for them once
 * the rate is known, and only then can be held to their ranges. */
#pragma once

#include "ops/pipeline/steps.h"

bool fv_is_in_hertz(const FvStep *step);

/* Whether the step's frequencies, as given, are in range at this rate; 1 for cycles a sample. */
bool fv_check_frequencies(const FvStep *step, double rate, FvError *error);

/* Converts them in `args`, a copy of the step's own, for the input `in`. */
bool fv_bind_frequencies(FvExec *x, const FvStep *step, FvImage in, void *args);
