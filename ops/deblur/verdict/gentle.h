/* The gentle route, for defocus and for a shake too short to trace: one mild inverse filter, in the
 * manner of Polyblur (Delbracio et al., 2021). */
#pragma once

#include "ops/deblur/verdict/survey.h"

/* By a sharp edge no sample passes its neighbors, so it stays as it is, with no halo. `in` has no
 * alpha. The result lives until the scope ends. */
FvImage fv_sharpen_gently(FvExec *x, FvImage in, const FvSurvey *survey);

/* How much of that to take. */
double fv_gentle_share(FvSoftness softness);

/* Round, and too wide to be a short shake. */
bool fv_is_defocus(FvSoftness softness);

/* The side of the blur that it undoes; odd. */
int fv_gentle_side(FvSoftness softness);
