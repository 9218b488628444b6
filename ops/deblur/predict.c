#include "ops/deblur/padding.h"
#include "ops/deblur/pyramid_level.h"
#include "ops/deblur/shock.h"
#include "ops/fourier/response.h"

/* The slope that counts as an edge falls between these, by the root of 2 in each round. */
#define FIRST_EDGE 0.354
#define LAST_EDGE 0.04

#define SHOCK_SMOOTHING 100.0 /* times the cost */
#define SHOCK_EDGE 4.0        /* times the cost's root */
#define SHOCK_ROUNDS 1

/* What stays the same while the latent image is solved for, as spectrum floats. */
typedef struct {
    const FvPyramidLevel *level;
    FvImage pull, power;
} System;

static System prepare(FvExec *x, const FvPyramidLevel *level, FvPsf psf)
{
    FvImage transfer = fv_transfer_function(x, psf, level->observed);
    FvImage pull = fv_filter_spectrum(x, fv_new_spectrum(x, level->observed), level->spectrum,
                                      transfer, true, 1);
    FvProgram *p = fv_program(x);
    return (System){level, fv_spectrum_floats(pull),
                    fv_paired_gain(p, level->observed, fv_squared_magnitude(p, transfer, 0))};
}

/* Minimizes |psf * u - image|^2 + tie |gradient of u - edges|^2. `spectrum` holds the edges'
 * pull, if there are any. */
static void solve(FvProgram *p, const System *system, FvImage latent, FvImage spectrum, double tie,
                  bool has_edges)
{
    FvImage floats = fv_spectrum_floats(spectrum);
    FvValue pull = fv_sample(p, system->pull, 0), weight = fv_const(p, tie);
    if (has_edges)
        pull = fv_mul_add(p, fv_sample(p, floats, 0), weight, pull);
    FvValue power = fv_mul_add(p, fv_sample(p, system->level->roughness, 0), weight,
                               fv_sample(p, system->power, 0));
    fv_map_value(p, floats, fv_div(p, pull, fv_scale(p, power, (double)fv_pixel_count(latent))));
    fv_irfft(fv_program_exec(p), latent, spectrum);
}

static FvValue pull_of_edges(FvProgram *p, FvPrediction prediction)
{
    FvPixel here = fv_edge(p, prediction, 0, 0);
    FvValue before =
        fv_add(p, fv_edge(p, prediction, -1, 0).at[0], fv_edge(p, prediction, 0, -1).at[1]);
    return fv_sub(p, before, fv_add(p, here.at[0], here.at[1]));
}

/* Half-quadratic splitting for the count of edges (Xu, Zheng and Jia, 2013). It stops early: the
 * rounds that would follow only add faint steps, which mislead the PSF. */
FvPrediction fv_predict_l0(FvExec *x, const FvPyramidLevel *level, FvPsf psf, double cost)
{
    System system = prepare(x, level, psf);
    FvImage latent = fv_workspace(x, level->observed), pull = fv_workspace(x, latent);
    FvImage spectrum = fv_new_spectrum(x, latent);
    FvPrediction prediction = {level->observed, FIRST_EDGE};
    while (prediction.threshold > LAST_EDGE) {
        FvProgram *p = fv_program(x);
        fv_map_value(p, pull, pull_of_edges(p, prediction));
        fv_rfft(x, spectrum, pull);
        solve(p, &system, latent, spectrum, cost / pow(prediction.threshold, 2), true);
        prediction = (FvPrediction){latent, prediction.threshold / M_SQRT2};
    }
    return prediction;
}

/* A smooth deconvolution, steepened (Cho and Lee, 2009). */
FvPrediction fv_predict_shock(FvExec *x, const FvPyramidLevel *level, FvPsf psf, double cost)
{
    System system = prepare(x, level, psf);
    FvImage latent = fv_workspace(x, level->observed);
    solve(fv_program(x), &system, latent, fv_new_spectrum(x, latent), SHOCK_SMOOTHING * cost,
          false);
    return (FvPrediction){fv_shock(x, latent, SHOCK_ROUNDS, 1), SHOCK_EDGE * sqrt(cost)};
}
