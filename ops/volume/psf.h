/* The PSF of one channel of a volume, in the back end's memory. */
#pragma once

#include "ops/volume/optics.h"

enum { FV_LONGEST_PSF = 1023 };

typedef struct {
    FvImage flipped; /* planar F32 that sums to 1, mirrored along all axes */
    FvTriple center; /* in `flipped`; only a live run knows that of a measured one */
} FvVolumePsf;

/* From an image of a bead: finds its center, and takes away its background and the noise around
 * it. What lies too far out to reach across `volume` is left out. */
FvVolumePsf fv_measured_psf(FvExec *x, FvImage bead, FvImage volume);

FvVolumePsf fv_modeled_psf(FvExec *x, const FvOptics *optics, FvImage volume);
FvVolumePsf fv_gaussian_psf(FvExec *x, double sigma, double sigma_z, FvImage volume);
