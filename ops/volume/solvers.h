/* Deconvolution of one channel of a volume, a block at a time.
 *
 * A block of n samples a side saw the light of n + p - 1, for a PSF of p, and the solvers look for
 * all of those. With the flipped PSF f, seen(i) is the sum of f(j) * light(i + j). */
#pragma once

#include "ops/volume/psf.h"

typedef struct {
    bool is_wiener;
    int iterations;
    bool accelerates;
    double weight;  /* of the smoothness or of the total variation; 0 for none, NaN to choose it */
    double z_ratio; /* the width of a voxel over its depth */
} FvVolumeMethod;

/* What all blocks of a channel share. */
typedef struct {
    FvVolumeMethod method;
    FvVolumePsf psf;
    FvTriple block;         /* its size */
    FvImage transfer, work; /* spectra */
    FvImage prepared;       /* the solver's own */
    double mean;            /* of the channel */
    double done, share;     /* of the step: before this block, and in it */
} FvVolumeProblem;

typedef struct {
    /* How much longer than n + p - 1 the domain is to be. */
    int slack;
    /* How many volumes of floats it holds at once, each as large as the domain. */
    double (*volumes_held)(const FvVolumeMethod *method);
    /* May settle the method's weight. `transfer` is set by then. */
    FvImage (*prepare)(FvExec *x, FvVolumeProblem *problem, FvImage channel);
    /* The light within the block, as a view of floats that the scope holds. */
    FvImage (*solve)(FvExec *x, const FvVolumeProblem *problem, FvImage seen);
} FvVolumeSolver;

extern const FvVolumeSolver fv_lucy_solver, fv_wiener_solver;

static inline bool fv_solver_goes_on(FvExec *x, const FvVolumeProblem *problem, int round)
{
    int rounds = problem->method.iterations;
    return round < rounds && fv_checkpoint(x, problem->done + problem->share * round / rounds);
}

/* Into planar floats, with overlapping blocks where the whole would take too much memory. This is
 * channel `index` of `whole`, which the memory is planned by. Returns the weight that it used. */
double fv_deconvolve_channel(FvExec *x, FvImage dst, FvImage whole, int index, FvVolumePsf psf,
                             const FvVolumeMethod *method);
