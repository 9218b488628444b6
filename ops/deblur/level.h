/* One scale of the pyramid on which a PSF is estimated. Its images live until the scope ends. */
#pragma once

#include "ops/deblur/spread.h"

typedef struct {
    FvImage picture;   /* gray, with a contrast of 1 */
    FvImage observed;  /* the same on its torus */
    FvImage spectrum;  /* of that */
    FvImage roughness; /* as a paired gain */
    FvImage trusted;   /* on the torus: 1 where an edge may serve as evidence */
    FvImage slopes;    /* the spectra of the picture's gradient, which is 0 beyond the frame */
} FvLevel;

/* A guess at the sharp picture, on the torus. Only slopes above `threshold` are taken for edges. */
typedef struct {
    FvImage latent;
    double threshold;
} FvPrediction;

/* Shrinks `gray` by `zoom`, and leaves room for PSFs of up to `side`. */
FvLevel fv_level(FvExec *x, FvImage gray, double zoom, int side, double contrast, double ceiling);

/* Three ways to predict edges. `cost` is what one is charged: the higher, the fewer there are. */
FvPrediction fv_predict_l0(FvExec *x, const FvLevel *level, FvPsf psf, double cost);
FvPrediction fv_predict_shock(FvExec *x, const FvLevel *level, FvPsf psf, double cost);
FvPrediction fv_predict_tv(FvExec *x, const FvLevel *level, FvPsf psf, double cost);

/* The gradient at a neighbor, where it is steeper than `threshold`, and else 0. */
FvPixel fv_edge(FvProgram *p, FvImage latent, double threshold, int dx, int dy);

/* The normal equations of |psf * edges - gradient|^2, for a PSF of up to `side`. Waits. */
typedef struct {
    FvPsf edges;  /* their autocorrelation, out to side - 1 */
    FvPsf target; /* their correlation with the picture's gradient */
} FvEvidence;

FvEvidence fv_gather_evidence(FvExec *x, const FvLevel *level, FvPrediction prediction, int side);
