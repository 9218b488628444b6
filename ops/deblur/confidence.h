/* Whether a restoration is better than the image, and where. */
#pragma once

#include "ops/deblur/search.h"
#include "ops/deblur/survey.h"

#define FV_LEAST_CONFIDENCE 0.5

/* Lives until the scope ends. */
typedef struct {
    double confidence; /* the chance that the image is shaken, and that the blend is better */
    FvImage trust;     /* on the host: the restoration's share of the blend in each cell */
} FvJudgment;

/* With `explains` it reports the evidence, as bench/fit-deblur reads it. Waits for the device. */
FvJudgment fv_judge(FvExec *x, FvImage image, FvImage restored, const FvShake *shake,
                    const FvSurvey *survey, bool explains);

/* dst = `restored` where it is trusted, fading smoothly into `image` elsewhere. Returns dst. */
FvImage fv_blend_trusted(FvExec *x, FvImage dst, FvImage image, FvImage restored, FvImage trust);
