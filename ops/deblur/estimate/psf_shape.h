/* Measures and mends estimated PSFs, which have no negative taps. */
#pragma once

#include "ops/deblur/psf.h"

/* In place, on any thread: drops specks, and taps under `faint` times a typical one. A shake is one
 * path, so it also drops the pieces that weigh under `stray` times the heaviest. */
void fv_clean_psf(FvPsf psf, double faint, double stray, int *scratch);
int *fv_cleaning_scratch(FvExec *x, FvPsf psf);

/* How far the furthest tap lies from the center along either axis. */
int fv_psf_reach(FvPsf psf);
int fv_widest_reach(const FvPsf *psfs, int count);
/* Over how many pixels its weight is spread, if that were even. */
double fv_psf_area(FvPsf psf);
/* How many times longer than wide it is. */
double fv_psf_elongation(FvPsf psf);
/* The weight of its heaviest connected piece. */
double fv_psf_cohesion(FvExec *x, FvPsf psf);
/* The share of its weight in taps under `faint` times a typical one. */
double fv_psf_haze(FvPsf psf, double faint);

/* The cosine between two PSFs once their centroids are aligned. */
double fv_psf_likeness(FvPsf a, FvPsf b);

/* A new PSF, whose centroid is its center to within a small part of a pixel. */
FvPsf fv_psf_centered(FvExec *x, FvPsf psf);
/* A new PSF: `psf` less `amount` times its Laplacian. */
FvPsf fv_psf_sharpened(FvExec *x, FvPsf psf, double amount);

/* A new PSF of this side: `psf` enlarged by `zoom`, with its centroid near the center. */
FvPsf fv_psf_reframed(FvExec *x, FvPsf psf, int side, double zoom);
