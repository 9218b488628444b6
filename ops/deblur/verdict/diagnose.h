/* What deblur makes of an image: which blur it has, and whether undoing that would help. */
#pragma once

#include "ops/deblur/verdict/confidence.h"

typedef enum { FV_ROUTE_SHAKE, FV_ROUTE_GENTLE, FV_ROUTE_NONE } FvRoute;
typedef enum { FV_BLUR_SHAKE, FV_BLUR_DEFOCUS, FV_BLUR_MILD, FV_BLUR_NONE, FV_BLUR_UNKNOWN } FvBlur;

typedef struct {
    int side; /* the most that the PSF may span, odd, or 0 for all that the image has evidence for
               */
    FvEdges edges;
    FvRoute forced; /* FV_ROUTE_NONE leaves the choice open */
} FvWishes;

/* Lives until the scope ends. */
typedef struct {
    FvRoute route;
    FvBlur blur;
    const char *reason; /* for FV_ROUTE_NONE */
    double confidence;  /* in the route, or else in the shake; NaN if it was not weighed */
    int psf_side;

    FvImage restored; /* what the route gives */
    FvBlend blend;    /* and how much of that to take */
} FvDiagnosis;

/* `image` has no alpha. */
FvDiagnosis fv_diagnose(FvExec *x, FvImage image, FvWishes wishes);

/* The PSF alone, and the confidence in it. `latent` is NULL, or the image when sharp, or a guess at
 * that; the PSF then has the full side. */
FvPsf fv_diagnose_psf(FvExec *x, FvImage image, const FvImage *latent, FvWishes wishes,
                      double *confidence);
