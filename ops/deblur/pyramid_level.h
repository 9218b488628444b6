/* One scale of the pyramid on which a PSF is estimated. Its images live until the scope ends. */
#pragma once

#include "ops/deblur/psf.h"

typedef struct {
    FvImage image;     /* gray, with a contrast of 1 */
    FvImage observed;  /* the same, padded */
    FvImage spectrum;  /* of that */
    FvImage roughness; /* as a paired gain */
    FvImage slopes;    /* the spectra of the image's gradient, which is 0 beyond the frame */
} FvPyramidLevel;

/* Shrinks `gray` by `zoom`, and leaves room for PSFs of up to `side`. */
FvPyramidLevel fv_pyramid_level(FvExec *x, FvImage gray, double contrast, double zoom, int side);

/* A guess at the sharp image, padded. Only slopes above `threshold` are taken for edges. */
typedef struct {
    FvImage latent;
    double threshold;
} FvPrediction;

/* Two ways to predict edges. `cost` is what one is charged: the higher, the fewer there are. */
FvPrediction fv_predict_l0(FvExec *x, const FvPyramidLevel *level, FvPsf psf, double cost);
FvPrediction fv_predict_shock(FvExec *x, const FvPyramidLevel *level, FvPsf psf, double cost);

/* The gradient at a neighbor where that is an edge, and else 0. */
FvPixel fv_edge(FvProgram *p, FvPrediction prediction, int dx, int dy);

/* The normal equations of |psf * edges - gradient|^2. */
typedef struct {
    FvPsf edges;  /* their autocorrelation */
    FvPsf target; /* their correlation with the image's gradient */
} FvNormalEquations;

/* For a PSF that reaches this far from its center; both go twice as far. Waits for the device. */
FvNormalEquations fv_normal_equations(FvExec *x, const FvPyramidLevel *level,
                                      FvPrediction prediction, int reach);
