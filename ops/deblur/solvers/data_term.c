#include "ops/deblur/solvers/data_term.h"

#include "ops/deblur/light.h"
#include "ops/deblur/padding.h"

#define MISFIT_NEAR_LIGHTS 0.004
#define GLARING_SHARE 0.05 /* of the pixels around; the limit eases off below it */
#define EASING_SHARE 0.6   /* of the rounds */

enum { SLACK = 22 }; /* pixels in which opposite edges meet gently, which speeds the rounds */

/* How hard a sample may pull. Around clipped lights no estimate explains the image well, and one
 * that is forced to rings. So there a misfit costs its magnitude, and not its square. */
static FvImage pull_limits(FvExec *x, const FvDataTerm *term, const FvProblem *problem)
{
    FvImage limits = fv_workspace(x, fv_channel(term->padded, 0));
    FvScope scope = fv_scope(x);
    FvImage observed = term->observed;
    observed.alpha = problem->blurred.alpha;
    fv_clipped_share(x, limits, observed, pow(problem->stats.ceiling, problem->gamma),
                     problem->psf.width, problem->psf.height);
    FvProgram *p = fv_program(x);
    FvValue share = fv_max(p, fv_sample(p, limits, 0), fv_const(p, 1e-6));
    FvValue easing = fv_max(p, fv_div(p, fv_const(p, GLARING_SHARE), share), fv_const(p, 1));
    if (term->scale.channels)
        easing = fv_mul(p, easing, fv_sample(p, term->scale, 0));
    fv_map_value(p, limits, fv_scale(p, easing, MISFIT_NEAR_LIGHTS / term->stiffness));
    fv_scope_end(x, scope);
    return limits;
}

static void compile_update(FvExec *x, FvDataTerm *term, const FvProblem *problem)
{
    FvProgram *p = term->program;
    double ceiling = pow(problem->stats.ceiling, problem->gamma);
    FvValue gain = fv_scale(p, fv_padded_inside(p, problem->blurred), 1 / (1 + term->stiffness));
    FvValue zero = fv_const(p, 0);
    FvValue limit = isfinite(ceiling) ? fv_sample(p, pull_limits(x, term, problem), 0) : zero;
    for (int c = 0; c < term->padded.channels; c++) {
        FvValue observed = fv_sample(p, term->observed, c);
        FvValue offered = fv_add(p, fv_sample(p, term->reblurred, c), fv_sample(p, term->dual, c));
        FvValue dual = fv_mul(p, gain, fv_sub(p, offered, observed));
        if (isfinite(ceiling)) {
            FvValue most = fv_select(p, fv_greater(p, observed, fv_const(p, ceiling)), zero, limit);
            dual = fv_max(p, fv_min(p, dual, most), fv_scale(p, limit, -1));
        }
        term->next_target.at[c] = fv_mul_add(p, dual, fv_const(p, -2), offered);
        term->next_dual.at[c] = fv_scale(p, fv_sub(p, offered, fv_sample(p, term->target, c)), 0.5);
    }
}

static void convert_to_light(FvExec *x, FvDataTerm *term, const FvProblem *problem)
{
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, term->target);
    FvValue brightest = pixel.at[0];
    for (int c = 0; c < fv_color_count(problem->blurred); c++) {
        brightest = fv_max(p, brightest, pixel.at[c]);
        pixel.at[c] = fv_light_of(p, pixel.at[c], problem->gamma);
    }
    term->scale = fv_map_value(p, fv_workspace(x, fv_channel(term->padded, 0)),
                               fv_light_per_level(p, brightest, problem->gamma));
    fv_map(p, term->target, pixel);
    fv_extend(x, term->observed, fv_padded_view(term->target, problem->blurred), 0, 0,
              FV_BORDER_ZERO);
}

FvDataTerm fv_data_term(FvExec *x, const FvProblem *problem, double stiffness)
{
    FvImage padded =
        fv_padded_shape(problem->blurred, problem->psf.width + SLACK, problem->psf.height + SLACK);
    FvProgram *p = fv_program(x);
    FvDataTerm term = {
        .padded = padded,
        .transfer = fv_transfer_function(x, problem->psf, padded),
        .target = fv_workspace(x, padded),
        .stiffness = stiffness,
        .spectrum = fv_new_spectrum(x, padded),
        .reblurred = fv_workspace(x, padded),
        .dual = fv_map_value(p, fv_workspace(x, padded), fv_const(p, 0)),
        .observed = fv_workspace(
            x, fv_retyped(padded, problem->gamma == 1 ? problem->blurred.type : FV_F32)),
        .program = p,
    };
    fv_padded_fill(x, term.target, problem->blurred);
    if (problem->gamma == 1)
        fv_extend(x, term.observed, problem->blurred, 0, 0, FV_BORDER_ZERO);
    else
        convert_to_light(x, &term, problem);
    compile_update(x, &term, problem);
    return term;
}

double fv_eased_weight(const FvProblem *problem, double first, int round)
{
    double left = 1 - (round + 1) / (EASING_SHARE * problem->iterations);
    return problem->weight * pow(fmax(first / problem->weight, 1), fmax(left, 0));
}

FvImage fv_data_pull(FvExec *x, const FvDataTerm *term)
{
    fv_rfft(x, term->spectrum, term->target);
    return fv_filter_spectrum(x, term->spectrum, term->spectrum, term->transfer, true, 1);
}

void fv_data_update(FvExec *x, const FvDataTerm *term, FvImage estimate)
{
    fv_filter_spectrum(x, term->spectrum, estimate, term->transfer, false, 1);
    fv_irfft(x, term->reblurred, term->spectrum);
    fv_map(term->program, term->target, term->next_target);
    fv_map(term->program, term->dual, term->next_dual);
}
