/* Clipped lights. Their outlines look sharp however the camera shook, so they mislead an estimate.
 */
#pragma once

#include "ops/deblur/survey.h"

typedef struct {
    FvImage marked;  /* the gray picture, and a channel that is 1 around clipped samples */
    double contrast; /* of the rest */
    bool dominates;  /* it holds most of the edges, and yet leaves most of the picture */
} FvGlare;

/* `gray` is the luma of `picture`. Waits for the device. */
FvGlare fv_find_glare(FvExec *x, FvImage picture, FvImage gray, FvSurvey survey);
