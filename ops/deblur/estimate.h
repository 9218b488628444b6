/* Blind estimation of a PSF, coarse to fine: predict the sharp picture's edges, fit the PSF that
 * blurs them into the picture's, and repeat. */
#pragma once

#include "ops/deblur/spread.h"
#include "ops/deblur/survey.h"

enum { FV_MOST_PSF_SIDE = 101 };

typedef enum { FV_EDGES_L0, FV_EDGES_SHOCK } FvEdges;

typedef struct {
    FvPsf psf;      /* square, and no larger than it need be */
    FvImage region; /* the view of the picture that it was measured on */
} FvEstimate;

/* The largest PSF that a picture of this size has the evidence for; 1 if it has none. */
int fv_most_psf_side(FvImage picture);

/* `gray` is one channel of finite samples, and `side` is odd. The step's progress goes from 0 to
 * `progress_to`. A picture with no edges gives a PSF of one tap. */
FvEstimate fv_estimate_psf(FvExec *x, FvImage gray, FvSurvey survey, int side, FvEdges edges,
                           double progress_to);
