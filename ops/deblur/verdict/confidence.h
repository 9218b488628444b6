/* Whether a restoration is better than the image, and where. */
#pragma once

#include "ops/deblur/estimate/search.h"
#include "ops/deblur/verdict/blend.h"
#include "ops/deblur/verdict/survey.h"

#define FV_LEAST_CONFIDENCE 0.5

/* Lives until the scope ends. */
typedef struct {
    double confidence; /* the chance that the image is shaken, and the blend clearly better */
    FvBlend blend;
    double gentle; /* failing that, the chance that the gentle route improves it */
} FvJudgment;

/* With `explains` it reports the evidence, as bench/fit-deblur reads it. Waits for the device. */
FvJudgment fv_judge(FvExec *x, FvImage image, FvImage restored, const FvShake *shake,
                    const FvSurvey *survey, bool explains);
