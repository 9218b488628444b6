/* The gentle route, for defocus and for a shake too short to trace: one mild inverse filter, in the
 * manner of Polyblur (Delbracio et al., 2021). */
#pragma once

#include "ops/deblur/survey.h"

/* No sample passes those around it, so an edge that was sharp stays as it is, with no halo. `in`
 * has premultiplied alpha or none. Returns dst. */
FvImage fv_sharpen_gently(FvExec *x, FvImage dst, FvImage in, FvSoftness softness);

/* Round, and too wide to be a short shake. */
bool fv_is_defocus(FvSoftness softness);

/* The side of the blur that it undoes; odd. */
int fv_gentle_side(FvSoftness softness);
