/* ADMM with the gradients split off. Their copy z and its dual are kept as one sum, t: since
 * z = keep * t for the shrinkage factor `keep`, the dual is (1 - keep) * t. */
#include "ops/deblur/data_term.h"
#include "ops/deblur/torus.h"

#define WEIGHT_AT_ONE_PERCENT 1e-3 /* of noise */
#define WEIGHT_EXPONENT 1.3
#define SHRINK_BY 0.033 /* of the contrast, in each round */
#define RELAXATION 1.7
#define STIFFNESS 0.3
#define CURVATURE 1.0 /* the grouped prior's weight on the squared Laplacian, over its own */
#define GROUP_SIDE 0.25

typedef struct {
    FvImage estimate, spectrum;
    FvImage sums; /* t: along x for each channel, then along y */
    FvImage energy, keep;
} Gradients;

double fv_variational_weight(FvSurvey survey)
{
    double percent = 100 * survey.noise / survey.contrast;
    return WEIGHT_AT_ONE_PERCENT * survey.contrast * pow(percent, WEIGHT_EXPONENT);
}

static void update_sums(FvProgram *p, const Gradients *g, bool first)
{
    int channels = g->estimate.channels;
    FvValue carried =
        fv_mul_add(p, fv_sample(p, g->keep, 0), fv_const(p, -RELAXATION), fv_const(p, 1));
    FvPixel sums = {.shape = g->sums};
    for (int i = 0; i < g->sums.channels; i++) {
        bool down = i >= channels;
        FvValue slope = fv_difference(p, g->estimate, i % channels, !down, down, 0, 0);
        sums.at[i] = first ? slope
                           : fv_mul_add(p, carried, fv_sample(p, g->sums, i),
                                        fv_scale(p, slope, RELAXATION));
    }
    fv_map(p, g->sums, sums);
}

static FvValue energy_of(FvProgram *p, FvImage sums)
{
    FvValue energy = fv_const(p, 1e-30);
    for (int i = 0; i < sums.channels; i++)
        energy = fv_mul_add(p, fv_sample(p, sums, i), fv_sample(p, sums, i), energy);
    return energy;
}

static void update_keep(FvProgram *p, const Gradients *g, FvPrior prior, double threshold)
{
    FvValue energy = energy_of(p, g->sums);
    if (prior == FV_PRIOR_GROUPED) {
        const float weights[] = {GROUP_SIDE, 1 - 2 * GROUP_SIDE, GROUP_SIDE};
        FvTaps bell = {weights, 3, 1};
        fv_map_value(p, g->keep, energy);
        fv_separable(fv_program_exec(p), g->energy, g->keep, bell, bell, FV_BORDER_WRAP);
        energy = fv_sample(p, g->energy, 0);
    }
    FvValue loss = fv_div(p, fv_const(p, threshold), fv_sqrt(p, energy));
    if (prior == FV_PRIOR_SPARSE)
        loss = fv_pow(p, loss, fv_const(p, 4.0 / 3)); /* Chartrand's shrinkage for the power 2/3 */
    fv_map_value(p, g->keep, fv_max(p, fv_sub(p, fv_const(p, 1), loss), fv_const(p, 0)));
}

/* z less its dual, at a neighbor. */
static FvValue wanted_slope(FvProgram *p, const Gradients *g, int index, int dx, int dy)
{
    FvValue keep = fv_neighbor(p, g->keep, 0, dx, dy, FV_BORDER_WRAP);
    return fv_mul(p, fv_mul_add(p, keep, fv_const(p, 2), fv_const(p, -1)),
                  fv_neighbor(p, g->sums, index, dx, dy, FV_BORDER_WRAP));
}

/* Leaves the prior's pull in g->spectrum: the adjoint of the differences, of the wanted slopes. */
static void pull_of_prior(FvProgram *p, const Gradients *g)
{
    FvPixel pull = {.shape = g->estimate};
    for (int c = 0, down = g->estimate.channels; c < g->estimate.channels; c++, down++) {
        FvValue before = fv_add(p, wanted_slope(p, g, c, -1, 0), wanted_slope(p, g, down, 0, -1));
        FvValue here = fv_add(p, wanted_slope(p, g, c, 0, 0), wanted_slope(p, g, down, 0, 0));
        pull.at[c] = fv_sub(p, before, here);
    }
    fv_rfft(fv_program_exec(p), g->spectrum, fv_map(p, g->estimate, pull));
}

/* Replaces the prior's pull with the spectrum of the estimate that balances it and the data's. */
static void balance(FvProgram *p, FvImage prior_pull, FvImage data_pull, FvImage gain, double tie)
{
    FvImage dst = fv_spectrum_floats(prior_pull);
    FvPixel pixel = fv_load(p, fv_spectrum_floats(data_pull));
    for (int c = 0; c < dst.channels; c++) {
        if (tie > 0)
            pixel.at[c] = fv_mul_add(p, fv_sample(p, dst, c), fv_const(p, tie), pixel.at[c]);
        pixel.at[c] = fv_mul(p, pixel.at[c], fv_sample(p, gain, 0));
    }
    fv_map(p, dst, pixel);
}

static FvImage inverse_gain(FvExec *x, const FvDataTerm *data, double tie, double curvature)
{
    FvProgram *p = fv_program(x);
    FvValue roughness = fv_roughness(p, data->torus);
    FvValue weight = fv_mul_add(p, roughness, fv_const(p, curvature), fv_const(p, tie));
    FvValue power = fv_mul_add(p, weight, roughness, fv_power(p, data->transfer));
    FvValue gain = fv_div(p, fv_const(p, 1 / (double)fv_pixel_count(data->torus)), power);
    return fv_paired_gain(p, data->torus, gain);
}

void fv_variational(FvExec *x, FvImage dst, const FvProblem *problem, FvPrior prior)
{
    FvDataTerm data = fv_data_term(x, problem, STIFFNESS, problem->survey.ceiling);
    FvImage torus = data.torus, plane = fv_channel(torus, 0);
    double threshold = SHRINK_BY * problem->survey.contrast * sqrt(torus.channels);
    double tie = problem->weight * sqrt(torus.channels) / (threshold * data.stiffness);
    double curvature = prior == FV_PRIOR_GROUPED ? CURVATURE * SHRINK_BY * tie : 0;
    FvImage gain = inverse_gain(x, &data, tie, curvature);
    Gradients g = {
        .estimate = data.reblurred,
        .spectrum = fv_new_spectrum(x, torus),
        .sums = fv_workspace(x, fv_shape(torus.width, torus.height, 2 * torus.channels, FV_F32)),
        .energy = fv_workspace(x, plane),
        .keep = fv_workspace(x, plane),
    };

    FvProgram *p = fv_program(x);
    balance(p, g.spectrum, fv_data_pull(x, &data), gain, 0);
    for (int round = 1; fv_goes_on(x, problem, round); round++) {
        FvScope scope = fv_scope(x);
        p = fv_program(x);
        fv_data_update(x, &data, g.spectrum);
        fv_irfft(x, g.estimate, g.spectrum);
        update_sums(p, &g, round == 1);
        update_keep(p, &g, prior, threshold);
        pull_of_prior(p, &g);
        balance(p, g.spectrum, fv_data_pull(x, &data), gain, tie);
        fv_scope_end(x, scope);
    }
    fv_copy(x, dst, fv_torus_view(fv_irfft(x, g.estimate, g.spectrum), dst));
}
