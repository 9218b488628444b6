/* Point spread functions on the host. Their taps live until the scope that made them ends. */
#pragma once

#include "ops/linear/kernel.h"

/* Both sides are odd, the middle tap is the center, and the taps sum to 1. */
typedef struct {
    double *taps; /* row by row; NULL where they are not known, as in a dry run */
    int width, height;
} FvPsf;

FvPsf fv_psf_blank(FvExec *x, int width, int height); /* all zeros */
FvPsf fv_psf_point(FvExec *x);                        /* one tap: no blur */
double fv_psf_sum(FvPsf psf);
double fv_psf_peak(FvPsf psf);
FvPsf fv_psf_normalize(FvPsf psf); /* in place */

/* The luma of `image`, centered at half its size, rounded down. Refuses one that is no PSF. */
FvPsf fv_psf_read(FvExec *x, FvImage image);
/* A kernel in the back end's memory. */
FvImage fv_psf_upload(FvExec *x, FvPsf psf);

FvPsf fv_psf_motion(FvExec *x, double length, double degrees);
FvPsf fv_psf_disk(FvExec *x, double radius);
FvPsf fv_psf_gaussian(FvExec *x, double sigma);
/* Summed down its columns, for a signal. */
FvPsf fv_psf_flattened(FvExec *x, FvPsf psf);

/* The tap at this offset from the center. */
static inline double *fv_psf_at(FvPsf psf, int dx, int dy)
{
    return &psf.taps[(size_t)(psf.height / 2 + dy) * psf.width + psf.width / 2 + dx];
}

static inline int fv_psf_count(FvPsf psf)
{
    return psf.taps ? psf.width * psf.height : 0;
}

static inline FvKernel fv_psf_kernel(FvPsf psf)
{
    return (FvKernel){psf.taps, psf.width, psf.height};
}
