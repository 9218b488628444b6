/* The one measure by which candidate PSFs are compared, whatever priors they were found under. */
#pragma once

#include "ops/deblur/estimate/pyramid_level.h"

/* Gives each PSF a score, of which the lowest is the best; zeros in a dry run. `scale` is that of
 * the image's edges. It replaces the level's priors, and waits for the device. */
void fv_score_psfs(FvExec *x, double *scores, FvPyramidLevel *level, const FvPsf *psfs,
                   double scale);
