/* Whether an estimated PSF is worth undoing, judged by undoing it on a part of the image. */
#pragma once

#include "ops/deblur/psf.h"

typedef struct {
    bool is_point;     /* what a sharp photo gives; then there is no trial, and no confidence */
    double confidence; /* from 0 to 1 */
} FvTrial;

#define FV_LEAST_CONFIDENCE 0.5

/* `gray` is one channel of finite samples. Waits for the device. */
FvTrial fv_try_psf(FvExec *x, FvImage gray, double contrast, FvPsf psf, double progress);
