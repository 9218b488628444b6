/* The image's side of the alternation: guesses at the sharp image, one for each candidate PSF. */
#pragma once

#include "ops/deblur/estimate/pyramid_level.h"

/* Only slopes above `threshold`, times a candidate's scale, are taken for edges. */
typedef struct {
    FvImage latent; /* padded */
    double threshold;
} FvPrediction;

/* Two ways to predict edges into `latent`. `cost` is what one is usually charged, and `last_edge`
 * the least slope that may become one. */
FvPrediction fv_predict_l0(FvExec *x, FvImage latent, const FvPyramidLevel *level, FvImage transfer,
                           double cost, double last_edge);
FvPrediction fv_predict_shock(FvExec *x, FvImage latent, const FvPyramidLevel *level,
                              FvImage transfer, double cost);

/* In a map over a stack: the gradient at a neighbor where that is an edge, and else 0. The neighbor
 * lies in the same row or in the one above. */
FvPixel fv_edge(FvProgram *p, const FvPyramidLevel *level, FvPrediction prediction, int dx, int dy);
