/* Whether each quarter of a region, on its own, prefers a PSF to its rivals. A shake is the same
 * everywhere, and has a direction and a shape. A PSF that took up the scene's own patterns wins
 * only where those lie, and a lens's blur does as well when it is turned. */
#pragma once

#include "ops/deblur/psf.h"

/* The PSF turned by a half and by a quarter, and the Gaussian of the same spread. */
enum { FV_REVERSED, FV_TURNED, FV_BELL, FV_RIVALS };

/* For each rival: the PSF's mean lead, and the lead that it has in three quarters of the four. */
enum { FV_RIVAL_FEATURES = 2 * FV_RIVALS };

/* `gray` is one channel of finite samples. Waits for the device. */
void fv_weigh_rivals(FvExec *x, double features[FV_RIVAL_FEATURES], FvPsf psf, FvImage gray,
                     double contrast);
