/* A PSF from edges that are given. */
#pragma once

#include "ops/deblur/estimate.h"

/* The PSF that blurs `latent` into the image, shift included.
 * `latent` is gray, and of the image's size and brightness. */
FvPsf fv_match_psf(FvExec *x, const FvSearch *search, FvImage latent);
