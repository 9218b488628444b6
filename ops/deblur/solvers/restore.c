#include "ops/deblur/solvers/restore.h"

#include "ops/common/images.h"
#include "ops/deblur/solvers/noise.h"
#include "ops/deblur/solvers/solvers.h"

static double measured_weight(FvExec *x, const FvProblem *problem, const FvRestoration *how)
{
    double measured = fv_measure_noise(x, problem->blurred, how->psf, problem->stats.contrast);
    double noise = hypot((1 - how->noise_discount) * measured, how->psf_error);
    return how->method == FV_METHOD_WIENER ? fv_wiener_weight(noise)
                                           : fv_variational_weight(noise, problem->stats);
}

static void solve(FvExec *x, FvImage dst, FvProblem problem, const FvRestoration *how)
{
    if (how->method == FV_METHOD_LUCY) {
        fv_richardson_lucy(x, dst, &problem);
        return;
    }
    problem.stats = fv_image_stats(x, problem.blurred);
    problem.weight = isnan(how->weight) ? measured_weight(x, &problem, how) : how->weight;
    if (how->method == FV_METHOD_WIENER) {
        problem.stats.ceiling = INFINITY; /* it stays linear */
        fv_wiener(x, dst, &problem);
        return;
    }
    fv_variational(x, dst, &problem,
                   how->method == FV_METHOD_TV       ? FV_PRIOR_TV
                   : how->method == FV_METHOD_SPARSE ? FV_PRIOR_SPARSE
                                                     : FV_PRIOR_GROUPED);
}

FvImage fv_restore(FvExec *x, FvImage dst, FvImage in, const FvRestoration *how)
{
    double share = (1 - how->progress_from) / in.channels;
    for (int first = 0; first < in.channels; first += FV_CHANNEL_GROUP) {
        FvScope scope = fv_scope(x);
        FvImage group = fv_channel_group(in, first);
        FvProblem problem = {
            .blurred = fv_finite_image(x, group),
            .psf = how->psf,
            .gamma = how->gamma ? how->gamma : 1,
            .iterations = how->iterations,
            .progress_from = how->progress_from + share * first,
            .progress_to = how->progress_from + share * (first + group.channels),
        };
        solve(x, fv_channel_group(dst, first), problem, how);
        fv_scope_end(x, scope);
    }
    return dst;
}
