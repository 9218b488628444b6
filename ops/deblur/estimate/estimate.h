/* Blind estimation of a PSF, coarse to fine: predict the sharp image's edges, fit the PSF that
 * blurs them into the image's, and repeat. Several candidates do so side by side, each by its own
 * recipe, and are weeded out by their score once they are large enough to compare. */
#pragma once

#include "ops/deblur/estimate/region.h"
#include "ops/deblur/psf.h"

typedef enum { FV_EDGES_L0, FV_EDGES_SHOCK } FvEdges;

typedef struct {
    FvEdgeMap map; /* of the gray image */
    double contrast;
    int side; /* the most that the PSF may span; odd */
    FvEdges edges;
    bool may_retry; /* once, if the recipes disagree */
    double progress_from, progress_to;
} FvSearch;

typedef struct {
    FvPsf psf;     /* square, and no larger than it need be; one tap for an image with no edges */
    bool is_print; /* the image is taken for ink on paper */
    bool is_full_page; /* the image plainly is that, and no bright photo */
    bool is_agreed;    /* several recipes found much the same */
} FvEstimate;

FvEstimate fv_estimate_psf(FvExec *x, const FvSearch *search);

/* Refines an estimate at the image's own scale, without the strong priors that led to it. */
FvPsf fv_polish_psf(FvExec *x, const FvSearch *search, FvEstimate estimate);

/* By how much `psf` scores better on the image than `rival`. Waits for the device. */
double fv_psf_advantage(FvExec *x, const FvSearch *search, FvPsf psf, FvPsf rival);
