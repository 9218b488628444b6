/* What an image holds at the frequencies that its PSF cannot have let through: noise, JPEG
 * artifacts, the PSF's own error, and anything that was never blurred. */
#pragma once

#include "ops/deblur/image_stats.h"
#include "ops/deblur/psf.h"

/* The standard deviation in the quieter parts, over the contrast; above 0. The samples are finite.
 * Waits for the device. */
double fv_measure_noise(FvExec *x, FvImage image, FvPsf psf, double contrast);
