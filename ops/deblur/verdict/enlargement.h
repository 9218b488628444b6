/* Whether an image is soft because it was enlarged. Interpolation leaves a curve that bends most at
 * the source's samples, so its derivatives swell and fade with the period of the zoom (Gallagher,
 * 2005). No lens or shake does that. */
#pragma once

#include "ops/deblur/verdict/survey.h"

/* By enough to account for the survey's softness. `gray` is finite. Waits for the device. */
bool fv_is_enlarged(FvExec *x, FvImage gray, const FvSurvey *survey);
