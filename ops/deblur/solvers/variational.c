/* ADMM with the gradients split off. Their copy z and its dual are kept as one sum, t: since
 * z = keep * t for the shrinkage factor `keep`, the dual is (1 - keep) * t. */
#include "ops/deblur/light.h"
#include "ops/deblur/padding.h"
#include "ops/deblur/solvers/data_term.h"
#include "ops/fourier/response.h"

#define WEIGHT_AT_ONE_PERCENT 1.1e-3 /* of noise; all weights here are shares of the contrast */
#define WEIGHT_EXPONENT 1.6
#define HEAVY_WEIGHT 0.005 /* to start with */

/* These mostly set how fast it converges. */
#define SHRINK_BY 0.04
#define RELAXATION 1.7
#define STIFFNESS 0.15
#define POSITIVE_TIE 0.2 /* of the estimate to its positive copy, over that of the slopes */

/* The grouped prior. Its quadratic parts keep gentle slopes from turning into stairs. */
#define GROUP_SIDE 0.25
#define GENTLE_KEEP 0.1
#define CURVATURE 0.5 /* the weight of the squared Laplacian */

typedef struct {
    FvImage estimate, spectrum;
    FvImage sums; /* t: along x for each channel, then along y */
    FvImage energy, keep;
    FvImage light;            /* of no channels unless the image has clipped lights or a gamma */
    FvImage power, roughness; /* paired gains */
} Gradients;

double fv_variational_weight(double noise, FvImageStats stats)
{
    return WEIGHT_AT_ONE_PERCENT * stats.contrast * pow(100 * noise, WEIGHT_EXPONENT);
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

/* The split that keeps the estimate from going below 0, likewise as a sum: its copy is the positive
 * part, and its dual the negative one. */
static void update_light(FvProgram *p, const Gradients *g, bool first)
{
    FvPixel light = fv_load(p, g->estimate);
    for (int c = 0; c < g->light.channels && !first; c++)
        light.at[c] = fv_add(p, light.at[c], fv_min(p, fv_sample(p, g->light, c), fv_const(p, 0)));
    fv_map(p, g->light, light);
}

static FvValue energy_of(FvProgram *p, FvImage sums)
{
    FvValue energy = fv_const(p, 1e-30);
    for (int i = 0; i < sums.channels; i++)
        energy = fv_mul_add(p, fv_sample(p, sums, i), fv_sample(p, sums, i), energy);
    return energy;
}

static void update_keep(FvProgram *p, const Gradients *g, FvPrior prior, double threshold,
                        FvImage scale)
{
    FvValue energy = energy_of(p, g->sums);
    if (prior == FV_PRIOR_GROUPED) {
        const float weights[] = {GROUP_SIDE, 1 - 2 * GROUP_SIDE, GROUP_SIDE};
        FvTaps bell = {weights, 3, 1};
        fv_map_value(p, g->keep, energy);
        fv_separable(fv_program_exec(p), g->energy, g->keep, bell, bell, FV_BORDER_WRAP);
        energy = fv_sample(p, g->energy, 0);
    }
    FvValue least = fv_const(p, prior == FV_PRIOR_GROUPED ? GENTLE_KEEP : 0);
    FvValue loss = fv_div(p, fv_const(p, threshold), fv_sqrt(p, energy));
    if (scale.channels)
        loss = fv_mul(p, loss, fv_sample(p, scale, 0));
    if (prior != FV_PRIOR_TV)
        loss = fv_pow(p, loss, fv_const(p, 4.0 / 3)); /* Chartrand's shrinkage for the power 2/3 */
    fv_map_value(p, g->keep, fv_max(p, fv_sub(p, fv_const(p, 1), loss), least));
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
    for (int c = 0; c < g->light.channels; c++)
        pull.at[c] = fv_mul_add(p, fv_abs(p, fv_sample(p, g->light, c)), fv_const(p, POSITIVE_TIE),
                                pull.at[c]);
    fv_rfft(fv_program_exec(p), g->spectrum, fv_map(p, g->estimate, pull));
}

/* Replaces the prior's pull with the spectrum of the estimate that balances it and the data's. */
static void balance(FvProgram *p, const Gradients *g, const FvDataTerm *data, double tie,
                    double curvature, bool first)
{
    FvImage dst = fv_spectrum_floats(g->spectrum);
    FvPixel pull = fv_load(p, fv_spectrum_floats(fv_data_pull(fv_program_exec(p), data)));
    FvValue roughness = fv_sample(p, g->roughness, 0);
    FvValue weight = fv_mul_add(p, roughness, fv_const(p, curvature * tie), fv_const(p, tie));
    FvValue power = fv_mul_add(p, weight, roughness, fv_sample(p, g->power, 0));
    if (!first && g->light.channels)
        power = fv_add(p, power, fv_const(p, POSITIVE_TIE * tie));
    FvValue gain = fv_div(p, fv_const(p, 1 / (double)fv_pixel_count(data->padded)), power);
    for (int c = 0; c < dst.channels; c++) {
        if (!first)
            pull.at[c] = fv_mul_add(p, fv_sample(p, dst, c), fv_const(p, tie), pull.at[c]);
        pull.at[c] = fv_mul(p, pull.at[c], gain);
    }
    fv_map(p, dst, pull);
}

static Gradients new_gradients(FvExec *x, const FvDataTerm *data)
{
    FvImage padded = data->padded, plane = fv_channel(padded, 0);
    FvProgram *p = fv_program(x);
    return (Gradients){
        .estimate = data->reblurred,
        .spectrum = fv_new_spectrum(x, padded),
        .sums = fv_workspace(x, fv_shape(padded.width, padded.height, 2 * padded.channels, FV_F32)),
        .energy = fv_workspace(x, plane),
        .keep = fv_workspace(x, plane),
        .power = fv_paired_gain(p, padded, fv_squared_magnitude(p, data->transfer, 0)),
        .roughness = fv_paired_gain(p, padded, fv_laplacian_gain(p, padded)),
    };
}

void fv_variational(FvExec *x, FvImage dst, const FvProblem *problem, FvPrior prior)
{
    FvDataTerm data = fv_data_term(x, problem, STIFFNESS);
    Gradients g = new_gradients(x, &data);
    if (isfinite(problem->stats.ceiling) || problem->gamma != 1)
        g.light = fv_workspace(x, data.padded);
    double contrast = problem->stats.contrast, threshold = SHRINK_BY * contrast;
    double curvature = prior == FV_PRIOR_GROUPED ? CURVATURE * SHRINK_BY : 0;
    for (int round = 0; fv_goes_on(x, problem, round); round++) {
        FvScope scope = fv_scope(x);
        FvProgram *p = fv_program(x);
        if (round > 0) {
            fv_data_update(x, &data, g.spectrum);
            fv_irfft(x, g.estimate, g.spectrum);
            update_sums(p, &g, round == 1);
            if (g.light.channels)
                update_light(p, &g, round == 1);
            update_keep(p, &g, prior, threshold * sqrt(fv_color_count(dst)), data.scale);
            pull_of_prior(p, &g);
        }
        double weight = fv_eased_weight(problem, HEAVY_WEIGHT * contrast, round);
        balance(p, &g, &data, weight / (threshold * data.stiffness), curvature, round == 0);
        fv_scope_end(x, scope);
    }
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, fv_padded_view(fv_irfft(x, g.estimate, g.spectrum), dst));
    for (int c = 0; c < fv_color_count(dst); c++)
        pixel.at[c] = fv_level_of(p, pixel.at[c], problem->gamma);
    fv_map(p, dst, pixel);
}
