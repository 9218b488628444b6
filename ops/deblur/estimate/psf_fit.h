/* The PSF's side of the alternation, on the host: it has few taps that matter, so a sparse solver
 * there is done sooner than a device could be told what to do. */
#pragma once

#include "ops/deblur/estimate/normal_equations.h"

/* What a candidate assumes of its PSF, as penalties over the edges' energy. The first two keep it
 * from shrinking to a point, which always fits. */
typedef struct {
    double ridge;        /* on its squared taps */
    double smoothing;    /* on its squared slopes */
    double gathering;    /* on its taps, by their distance from the center */
    double faint, stray; /* as fv_clean_psf takes them */
} FvPsfPrior;

/* Moves each PSF to the non-negative least-squares fit of its equations, and cleans it. It spreads
 * by about FV_FIT_GROWTH pixels at most, and within the reach that they were made for. */
void fv_fit_psfs(FvExec *x, const FvPsf *psfs, const FvPsfPrior *priors, int count,
                 FvNormalEquations equations);
enum { FV_FIT_GROWTH = 3 };
