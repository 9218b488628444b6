/* The half of an ADMM solver that ties the blurred estimate to the image, only where the image
 * has something to say (Almeida and Figueiredo, 2013). The other half fits the estimate to `target`
 * with the weight `stiffness`, which the FFT can do, since that weight is the same everywhere. */
#pragma once

#include "ops/deblur/solvers/solvers.h"

typedef struct {
    FvImage padded; /* its shape */
    FvImage transfer;
    FvImage target;
    double stiffness;
    FvImage scale; /* of noise and edges, as the light per level; no channels where that is 1 */

    /* The rest is its own. */
    FvImage spectrum, reblurred, dual, observed;
    FvProgram *program;
    FvPixel next_target, next_dual;
} FvDataTerm;

/* Samples above the image's ceiling are lower bounds. The images live until the scope ends. */
FvDataTerm fv_data_term(FvExec *x, const FvProblem *problem, double stiffness);

/* The weight of the prior in this round. What lies beyond the frame is found quickly only under a
 * heavy prior, so the weight falls from `first` to the problem's own over the early rounds. */
double fv_eased_weight(const FvProblem *problem, double first, int round);

/* The target's spectrum times the conjugate transfer function; good until the next call here. */
FvImage fv_data_pull(FvExec *x, const FvDataTerm *term);

/* Moves the target, given the estimate's spectrum over the number of pixels. */
void fv_data_update(FvExec *x, const FvDataTerm *term, FvImage estimate);
