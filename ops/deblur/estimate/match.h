/* A PSF from a sharp view that is given. */
#pragma once

#include "ops/deblur/estimate/search.h"

/* The PSF of this side that blurs `latent` into the image, shift included. The two are of one size
 * and brightness. What it gives lives until the scope ends. */
FvShake fv_match_shake(FvExec *x, FvImage image, FvImage latent, int side);
