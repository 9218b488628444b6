/* Images with alpha. Their outline was cut after the photo was taken, so it is no evidence of the
 * blur, and is not to be restored. */
#pragma once

#include "backend/primitives.h"

/* The colors of an image with straight alpha, continued smoothly where it is clear. One without
 * alpha is returned as it is. */
FvImage fv_uncut(FvExec *x, FvImage image);

/* These colors with the alpha of `cutout`, as a step's result. */
FvImage fv_cut_like(FvExec *x, FvImage colors, FvImage cutout);
