/* Otsu's threshold, as scikit-image finds it. Only a histogram comes to the host. */
#pragma once

#include "backend/primitives.h"

/* The level that best parts the finite samples of one channel, which came from an image of the type
 * `origin`: U8 and U16 get a bin for each level, and the rest 256 bins over their range. Waits. */
double fv_otsu_level(FvExec *x, FvImage gray, FvType origin);
