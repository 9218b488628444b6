/* Deconvolution with a known PSF. No solver assumes anything of what lay beyond the frame: it is
 * solved for with the rest, which is what keeps the borders from ringing.
 *
 * Each takes up to FV_CHANNEL_GROUP channels of finite samples, and writes `dst` once. */
#pragma once

#include "ops/deblur/image_stats.h"
#include "ops/deblur/psf.h"

typedef struct {
    FvImage blurred;
    FvPsf psf;
    FvImageStats stats; /* fv_richardson_lucy needs none */
    double weight;      /* of the prior */
    double gamma;       /* for fv_variational, which undoes a blur of that light */
    int iterations;
    double progress_from, progress_to; /* its share of the step */
} FvProblem;

/* Minimizes |psf * u - blurred|^2 + weight |Laplacian u|^2. */
void fv_wiener(FvExec *x, FvImage dst, const FvProblem *problem);
double fv_wiener_weight(double noise);

/* Richardson and Lucy's maximum likelihood under Poisson noise. Negative values count as 0. */
void fv_richardson_lucy(FvExec *x, FvImage dst, const FvProblem *problem);

/* Each is a function of the gradient's magnitude over all channels. */
typedef enum {
    FV_PRIOR_TV,      /* the magnitude itself */
    FV_PRIOR_SPARSE,  /* its 2/3 power, which favors few strong edges */
    FV_PRIOR_GROUPED, /* that of its RMS over each 3x3 window, which keeps textures and slopes */
} FvPrior;

/* Minimizes |psf * u - blurred|^2 / 2 + weight * prior(u). A clipped sample only bounds the light.
 */
void fv_variational(FvExec *x, FvImage dst, const FvProblem *problem, FvPrior prior);
double fv_variational_weight(double noise, FvImageStats stats);

/* The condition of a solver's loop. */
static inline bool fv_goes_on(FvExec *x, const FvProblem *problem, int iteration)
{
    double share = (problem->progress_to - problem->progress_from) / problem->iterations;
    return iteration < problem->iterations &&
           fv_checkpoint(x, problem->progress_from + share * iteration);
}
