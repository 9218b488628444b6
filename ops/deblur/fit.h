/* The PSF's side of the alternation, on the host: it has few taps that matter, so a sparse solver
 * there is done sooner than a device could be told what to do. Each PSF here is square, and is
 * changed in place. One whose taps are not known is left alone. */
#pragma once

#include "ops/deblur/level.h"

/* Moves `psf` to the non-negative least-squares fit of the evidence, which reaches at least as far
 * as fv_psf_reach(psf) + FV_FIT_GROWTH or the PSF's border. */
void fv_fit_psf(FvExec *x, FvPsf psf, FvEvidence evidence, double smoothing);
#define FV_FIT_GROWTH 3

/* Drops faint taps and stray specks. */
void fv_prune_psf(FvExec *x, FvPsf psf, double faint);

/* How far the furthest tap lies from the center along either axis. */
int fv_psf_reach(FvPsf psf);
/* The RMS distance of its weight from its centroid. */
double fv_psf_radius(FvPsf psf);

/* A new PSF of this side: `psf` enlarged by `zoom`, with its centroid near the center. */
FvPsf fv_psf_reframed(FvExec *x, FvPsf psf, int side, double zoom);
