/* Finds the blur of a photo, and decides whether undoing it would help. */
#pragma once

#include "ops/deblur/search.h"

typedef enum {
    FV_SHAKEN,
    FV_SHARP,
    FV_DOUBTFUL,
    FV_GLARING, /* doubtful, and clipped lights are the likely cause */
    FV_PARTLY_SHARP,
    FV_FEATURELESS,
    FV_TOO_SMALL,
} FvVerdict;

typedef struct {
    FvVerdict verdict; /* FV_SHAKEN in a dry run */
    FvShake shake;     /* the best estimate, whatever the verdict */
    double confidence; /* that undoing it helps, from 0 to 1 */
} FvDiagnosis;

/* `side` is the most that the PSF may span, odd, or 0 for all that the image has evidence for.
 * The step's progress goes from 0 to `progress_to`. */
FvDiagnosis fv_diagnose(FvExec *x, FvImage image, int side, FvEdges edges, double progress_to);

/* Fits the PSF to `latent`, the same image when sharp. Gives no verdict, and a PSF of `side`. */
FvDiagnosis fv_diagnose_pair(FvExec *x, FvImage image, FvImage latent, int side);
