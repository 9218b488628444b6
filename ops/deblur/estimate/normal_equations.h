/* The normal equations of |psf * edges - the image's gradient|^2, for each candidate. */
#pragma once

#include "ops/deblur/estimate/predict.h"

/* Squares of 4 * reach + 1 lags, each with the lag 0 in its middle, one for each candidate.
 * `target` follows `edges` in memory, so a vector that starts in that may reach past its end. */
typedef struct {
    const float *edges;  /* their autocorrelation; NULL in a dry run */
    const float *target; /* their correlation with the gradient */
    int reach;
} FvNormalEquations;

/* For PSFs that reach this far from their center. Waits for the device. */
FvNormalEquations fv_normal_equations(FvExec *x, const FvPyramidLevel *level,
                                      FvPrediction prediction, int reach);
