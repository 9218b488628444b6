/* A shake blurs light, but a camera stores levels, which are about its root. Some files hold light
 * as it is, though, and some were blurred as levels. So the power between the two, `gamma`, is
 * found for each image. */
#pragma once

#include "ops/deblur/psf.h"

/* 1 or sRGB's 2.4, whichever lets `psf` explain `gray` with fewer slopes. Waits for the device.
 */
double fv_find_gamma(FvExec *x, FvImage gray, FvPsf psf);

/* Each keeps 0 and 1, and is nothing for a gamma of 1. */
FvValue fv_light_of(FvProgram *p, FvValue level, double gamma);
FvValue fv_level_of(FvProgram *p, FvValue light, double gamma);
/* How much light a step of the level stands for, by which noise and edges grow. */
FvValue fv_light_per_level(FvProgram *p, FvValue level, double gamma);
