/* What `deconvolve` does with a volume, and with a microscope's optics. */
#pragma once

#include "ops/op.h"
#include "ops/volume/solvers.h"

/* As the step's parameters have them, any of which may be absent. */
typedef struct {
    bool is_confocal;
    double na;
    FvList wavelength, excitation; /* in nanometers: one, or one for each channel */
    double index, sample_index, sample_depth, pinhole;
} FvMicroscope;

/* Refuses optics that are incomplete or impossible. */
bool fv_check_microscope(const FvMicroscope *microscope, FvError *error);
/* Those of one channel of `in`, with its voxel size. */
bool fv_optics_for(FvExec *x, const FvMicroscope *microscope, FvImage in, int channel,
                   FvOptics *optics);

/* The first of these that is given. */
typedef struct {
    const FvMicroscope *microscope;
    double sigma, sigma_z; /* of a Gaussian */
    FvImage bead;          /* of one channel, or of as many as the volume */
} FvVolumeBlur;

FvImage fv_deconvolve_volume(FvExec *x, FvImage in, const FvVolumeBlur *blur,
                             FvVolumeMethod method);
