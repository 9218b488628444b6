/* The PSF's side of the alternation, on the host: it has few taps that matter, so a sparse solver
 * there is done sooner than a device could be told what to do. */
#pragma once

#include "ops/deblur/pyramid_level.h"

/* Moves `psf` to the non-negative least-squares fit of the equations. It spreads by about
 * FV_FIT_GROWTH pixels at most, and within the reach that they were made for. */
void fv_fit_psf(FvExec *x, FvPsf psf, FvNormalEquations equations);
enum { FV_FIT_GROWTH = 3 };
