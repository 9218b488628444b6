/* A small light draws the shake itself (Hu, Cho, Wang and Yang, 2014). */
#pragma once

#include "ops/deblur/psf.h"

/* Fills `psfs` with up to `most` of the likeliest streaks in `gray`, each of at most `side`, and
 * returns their number. Waits for the device. */
int fv_find_streaks(FvExec *x, FvImage gray, int side, FvPsf *psfs, int most);
