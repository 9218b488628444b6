#include "ops/deblur/estimate/predict.h"

#include "ops/deblur/padding.h"
#include "ops/deblur/shock.h"
#include "ops/fourier/response.h"

/* The slope that counts as an edge starts here, and falls by about so much in each step. */
#define FIRST_EDGE 0.354
#define FALL 1.42
#define FIRST_PRINT_EDGE 0.55 /* a blur takes more of the contrast of thin strokes */
#define PRINT_FALL 1.6
#define INK_EASING 0.1 /* the power of that slope by which the ink's limit falls */

#define SHOCK_SMOOTHING 100.0 /* times the cost */
#define SHOCK_EDGE 4.0        /* times the cost's root */
#define SHOCK_ROUNDS 1

FvPixel fv_edge(FvProgram *p, const FvPyramidLevel *level, FvPrediction prediction, int dx, int dy)
{
    FvImage latent = prediction.latent;
    FvValue here = fv_stack_at(p, latent, dx, dy), row = fv_sample(p, level->rows, FV_OWN_ROW);
    /* No edge lies between one candidate's last row and the next one's first. */
    FvValue joined = dy ? fv_greater(p, row, fv_const(p, 0))
                        : fv_greater(p, fv_const(p, latent.height - 1), row);
    FvValue across = fv_sub(p, fv_stack_at(p, latent, dx + 1, dy), here);
    FvValue down = fv_mul(p, joined, fv_sub(p, fv_stack_at(p, latent, dx, dy + 1), here));
    FvValue least =
        fv_scale(p, fv_sample(p, level->rows, FV_SQUARED_SCALE), pow(prediction.threshold, 2));
    FvValue steep = fv_greater(p, fv_mul_add(p, across, across, fv_mul(p, down, down)), least);
    return (FvPixel){.at = {fv_mul(p, steep, across), fv_mul(p, steep, down)}};
}

static FvValue pull_of_edges(FvProgram *p, const FvPyramidLevel *level, FvPrediction prediction)
{
    FvPixel here = fv_edge(p, level, prediction, 0, 0);
    FvValue before = fv_add(p, fv_edge(p, level, prediction, -1, 0).at[0],
                            fv_edge(p, level, prediction, 0, -1).at[1]);
    return fv_sub(p, before, fv_add(p, here.at[0], here.at[1]));
}

/* Print is too fine for edges alone to tell it from its blur, but it has only two tones (after Pan,
 * Hu, Su and Yang, 2014). */
static FvValue pull_of_tones(FvProgram *p, const FvPyramidLevel *level, FvPrediction prediction)
{
    FvValue tone = fv_stack_at(p, prediction.latent, 0, 0);
    FvValue ink = fv_scale(p, fv_sample(p, level->rows, FV_INK),
                           pow(prediction.threshold / FIRST_PRINT_EDGE, INK_EASING));
    tone =
        fv_mul(p, fv_greater(p, tone, ink), fv_min(p, tone, fv_sample(p, level->rows, FV_PAPER)));
    return fv_mul(p, tone, fv_sample(p, level->rows, FV_BINDING));
}

/* A channel for each tie: the gain that balances the pulls of the data and the prior. */
static FvImage balancing_gains(FvExec *x, const FvPyramidLevel *level, FvImage transfer,
                               const double *ties, int count)
{
    FvProgram *p = fv_program(x);
    FvValue power = fv_squared_magnitude(p, fv_stacked(transfer), 0);
    FvValue stiffness =
        fv_add(p, fv_sample(p, level->roughness, 0), fv_sample(p, level->rows, FV_BINDING));
    stiffness = fv_mul(p, stiffness, fv_sample(p, level->rows, FV_COST));
    FvPixel gains = {.shape =
                         fv_shape(level->roughness.width, level->roughness.height, count, FV_F32)};
    for (int i = 0; i < count; i++)
        gains.at[i] =
            fv_div(p, fv_const(p, 1), fv_mul_add(p, stiffness, fv_const(p, ties[i]), power));
    return fv_map(p, fv_workspace(x, gains.shape), gains);
}

static FvImage gain_at(FvImage gains, int index, FvImage spectrum)
{
    return fv_planar(fv_retyped(spectrum, FV_F32), fv_channel(gains, index).data);
}

static FvImage pull_of_data(FvExec *x, const FvPyramidLevel *level, FvImage transfer)
{
    return fv_filter_spectrum(x, fv_new_spectrum(x, level->observed), level->spectrum, transfer,
                              true, 1 / (double)fv_pixel_count(level->observed));
}

/* Half-quadratic splitting for the count of edges (Xu, Zheng and Jia, 2013): each step minimizes
 * |psf * u - image|^2 + tie |gradient of u - edges|^2. It stops early: the steps that would follow
 * only add faint edges, which mislead the PSF. */
FvPrediction fv_predict_l0(FvExec *x, FvImage latent, const FvPyramidLevel *level, FvImage transfer,
                           double cost, double last_edge)
{
    double first = level->has_pages ? FIRST_PRINT_EDGE : FIRST_EDGE;
    int steps = (int)lround(log(first / last_edge) / log(level->has_pages ? PRINT_FALL : FALL));
    double fall = pow(first / last_edge, 1.0 / steps), ties[FV_MAX_CHANNELS];
    for (int i = 0; i < steps; i++)
        ties[i] = cost * pow(pow(fall, i) / first, 2);

    FvScope scope = fv_scope(x);
    FvImage spectrum = pull_of_data(x, level, transfer);
    FvImage data = fv_irfft(x, fv_workspace(x, latent), spectrum), pull = fv_workspace(x, latent);
    FvImage gains = balancing_gains(x, level, transfer, ties, steps);
    FvPrediction prediction = {level->observed, first};
    for (int i = 0; i < steps; i++) {
        FvProgram *p = fv_program(x);
        FvValue prior = pull_of_edges(p, level, prediction);
        if (level->has_pages)
            prior = fv_add(p, prior, pull_of_tones(p, level, prediction));
        FvValue tie = fv_scale(p, fv_sample(p, level->rows, FV_COST), ties[i]);
        fv_map_value(p, fv_stacked(pull), fv_mul_add(p, prior, tie, fv_stack_at(p, data, 0, 0)));
        fv_fourier_filter(x, latent, pull, spectrum, gain_at(gains, i, spectrum), false,
                          1 / (double)fv_pixel_count(latent));
        prediction = (FvPrediction){latent, prediction.threshold / fall};
    }
    fv_scope_end(x, scope);
    return prediction;
}

/* A smooth deconvolution, steepened (Cho and Lee, 2009). */
FvPrediction fv_predict_shock(FvExec *x, FvImage latent, const FvPyramidLevel *level,
                              FvImage transfer, double cost)
{
    FvScope scope = fv_scope(x);
    FvImage spectrum = pull_of_data(x, level, transfer);
    FvImage gains = balancing_gains(x, level, transfer, &(double){SHOCK_SMOOTHING * cost}, 1);
    fv_irfft(x, latent,
             fv_filter_spectrum(x, spectrum, spectrum, gain_at(gains, 0, spectrum), false, 1));
    for (int c = 0; c < latent.channels; c++)
        fv_copy(x, fv_channel(latent, c), fv_shock(x, fv_channel(latent, c), SHOCK_ROUNDS, 1));
    fv_scope_end(x, scope);
    return (FvPrediction){latent, SHOCK_EDGE * sqrt(cost)};
}
