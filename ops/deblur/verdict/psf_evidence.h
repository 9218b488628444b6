/* What speaks for a PSF before it is undone: its shape, and its marks in the image's spectrum. */
#pragma once

#include "ops/deblur/psf.h"

/* Most are logarithms, which spread out the small values that tell the most. */
typedef enum {
    FV_PSF_AREA,
    FV_PSF_SIDE,
    FV_PSF_WIDTH, /* of its strokes: a shake draws thin ones */
    FV_PSF_ELONGATION,
    FV_PSF_COHESION,
    FV_PSF_HAZE,
    FV_PSF_LOPSIDEDNESS, /* a lens's blur, and a scene's own, look the same upside down */
    FV_NOTCH_MATCH,      /* the correlation of its spectrum's ripples with the image's */
    FV_NOTCH_WEIGHT,     /* the same, weighed by how many notches there are */
    FV_FIRST_LOSS,       /* of a sharp photo's slopes, when it blurs them */
    FV_SECOND_LOSS,      /* and when it does so again */
    FV_PSF_FEATURES
} FvPsfFeature;

/* `gray` is one channel of finite samples. Waits for the device. */
void fv_weigh_psf(FvExec *x, double features[FV_PSF_FEATURES], FvPsf psf, FvImage gray,
                  double contrast);

#define FV_SLOPE_SIGMA 1.0 /* slopes are measured after this smoothing */
