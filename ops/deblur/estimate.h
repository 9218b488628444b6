/* Blind estimation of a PSF, coarse to fine: predict the sharp image's edges, fit the PSF that
 * blurs them into the image's, and repeat. */
#pragma once

#include "ops/deblur/psf.h"
#include "ops/deblur/region.h"

typedef enum { FV_EDGES_L0, FV_EDGES_SHOCK } FvEdges;

typedef struct {
    FvEdgeMap map; /* of the gray image */
    double contrast;
    int side; /* the most that the PSF may span; odd */
    FvEdges edges;
    double strictness; /* from 1 up; drops the haze that a scene's patterns cause, but tails too */
    double progress_from, progress_to;
} FvSearch;

/* The PSF is square, and no larger than it need be. An image with no edges gives one tap. */
FvPsf fv_estimate_psf(FvExec *x, const FvSearch *search);
