/* The PSF's side of the alternation, on the host: it has few taps that matter, so a sparse solver
 * there is done sooner than a device could be told what to do. Each PSF here is square, and is
 * changed in place. One whose taps are not known is left alone. */
#pragma once

#include "ops/deblur/level.h"

/* Moves `psf` to the non-negative least-squares fit of the evidence. It spreads by about
 * FV_FIT_GROWTH pixels at most, and within the reach that the evidence was gathered for. */
void fv_fit_psf(FvExec *x, FvPsf psf, FvEvidence evidence);
enum { FV_FIT_GROWTH = 3 };

/* Drops stray specks, and taps under `faint` times a typical one. */
void fv_prune_psf(FvExec *x, FvPsf psf, double faint);

/* How far the furthest tap lies from the center along either axis. */
int fv_psf_reach(FvPsf psf);
/* Over how many pixels its weight is spread, if that were even. */
double fv_psf_area(FvPsf psf);
/* How many times longer than wide it is. */
double fv_psf_elongation(FvPsf psf);
/* The share of its weight in taps under `faint` times a typical one. */
double fv_psf_haze(FvPsf psf, double faint);

/* A new PSF: `psf` less `amount` times its Laplacian. */
FvPsf fv_psf_thinned(FvExec *x, FvPsf psf, double amount);

/* A new PSF of this side: `psf` enlarged by `zoom`, with its centroid near the center. */
FvPsf fv_psf_reframed(FvExec *x, FvPsf psf, int side, double zoom);
