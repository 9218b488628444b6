/* A microscope's PSF from its optics, by Gibson and Lanni's scalar model. */
#pragma once

#include "backend/volumes/volumes.h"

/* Lengths are in micrometers. */
typedef struct {
    double na, wavelength;
    double index, sample_index; /* of the immersion, and of the medium around the subject */
    double sample_depth;        /* of the subject below the coverslip */
    double excitation, pinhole; /* of a confocal one, and else 0; the second in Airy units */
    double spacing[FV_SPATIAL_AXES];
} FvOptics;

/* The radius of the Airy disk. */
static inline double fv_airy_radius(const FvOptics *optics)
{
    return 0.61 * optics->wavelength / optics->na;
}

/* Its sides, which are odd: as far as its light matters, and at most `reach` from the center. */
FvTriple fv_optics_size(const FvOptics *optics, FvTriple reach);

/* Planar floats on the host, until the scope ends, with their peak in the middle and of any sum.
 * They are zeros in a dry run. NULL fails the job. */
float *fv_optics_psf(FvExec *x, const FvOptics *optics, FvTriple size);
