/* What an image holds at the frequencies that its PSF cannot have let through: noise, JPEG
 * artifacts, the PSF's own error, and anything that was never blurred. */
#pragma once

#include "ops/deblur/image_stats.h"
#include "ops/deblur/psf.h"

/* Standard deviations over the contrast, above 0. */
typedef struct {
    double quiet; /* of the quieter parts, which is the noise */
    double loud;  /* of the loudest parts, clipped lights apart */
} FvNoise;

/* The samples are finite. Waits for the device. */
FvNoise fv_measure_noise(FvExec *x, FvImage image, FvPsf psf, FvImageStats stats);
