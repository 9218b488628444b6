/* What the solvers need to know of a picture to set their own strength. */
#pragma once

#include "ops/deblur/spread.h"

/* All are in the picture's own units. */
typedef struct {
    double contrast; /* about 1 for a photo that spans 0..1; above 0 */
    double ceiling;  /* samples above it may be clipped; infinite where the data shows no limit */
} FvSurvey;

/* Waits for the device. The samples are finite. */
FvSurvey fv_survey(FvExec *x, FvImage picture);

/* The standard deviation of what the PSF cannot have let through, over the contrast: noise, JPEG
 * artifacts and the PSF's own error. It is above 0. Waits for the device. */
double fv_measure_noise(FvExec *x, FvImage picture, FvPsf psf, FvSurvey survey);

/* The picture, with its channel's mean for each sample that is NaN or infinite. */
FvImage fv_finite_image(FvExec *x, FvImage picture);

/* The means of width by height equal blocks. */
FvImage fv_averaged(FvExec *x, FvImage image, int width, int height);
