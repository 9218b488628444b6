#include "ops/deblur/data_term.h"

#include "ops/deblur/torus.h"

#define EASING_SHARE 0.6 /* of the rounds */

static void compile_update(FvDataTerm *term, FvImage picture, double ceiling)
{
    FvProgram *p = term->program;
    FvValue gain = fv_scale(p, fv_torus_inside(p, picture), 1 / (1 + term->stiffness));
    for (int c = 0; c < picture.channels; c++) {
        FvValue observed = fv_sample(p, term->observed, c);
        FvValue offered = fv_add(p, fv_sample(p, term->reblurred, c), fv_sample(p, term->dual, c));
        FvValue excess = fv_sub(p, offered, observed);
        if (isfinite(ceiling))
            excess = fv_select(p, fv_greater(p, observed, fv_const(p, ceiling)),
                               fv_min(p, excess, fv_const(p, 0)), excess);
        term->next_target.at[c] = fv_mul_add(p, fv_scale(p, gain, -2), excess, offered);
        term->next_dual.at[c] = fv_scale(p, fv_sub(p, offered, fv_sample(p, term->target, c)), 0.5);
    }
}

FvDataTerm fv_data_term(FvExec *x, const FvProblem *problem, double stiffness, double ceiling)
{
    FvImage torus = fv_torus_shape(problem->blurred, problem->psf);
    FvProgram *p = fv_program(x);
    FvDataTerm term = {
        .torus = torus,
        .transfer = fv_transfer(x, problem->psf, torus),
        .target = fv_workspace(x, torus),
        .stiffness = stiffness,
        .spectrum = fv_new_spectrum(x, torus),
        .reblurred = fv_workspace(x, torus),
        .dual = fv_map_value(p, fv_workspace(x, torus), fv_const(p, 0)),
        .observed = fv_workspace(x, fv_retyped(torus, problem->blurred.type)),
        .program = p,
    };
    fv_extend(x, term.observed, problem->blurred, 0, 0, FV_BORDER_ZERO);
    fv_torus_fill(x, term.target, problem->blurred);
    compile_update(&term, problem->blurred, ceiling);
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
