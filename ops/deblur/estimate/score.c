/* The right PSF gathers the image's slopes into few, steep edges, and leaves little misfit. So the
 * sum of the slopes is set against their energy (Krishnan, Tay and Fergus, 2011): alone it would
 * favor no blur. And the more frequencies a PSF blocks, the more sharp images explain the blurred
 * one, for which the marginal likelihood credits it with a log determinant (Levin, Weiss, Durand
 * and Freeman, 2011). Both can be won by a PSF that took up the scene's patterns, but only the real
 * one has its notches where the image's spectrum has them. */
#include "ops/deblur/estimate/score.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/deblur/estimate/predict.h"
#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/image_stats.h"
#include "ops/deblur/padding.h"
#include "ops/fourier/response.h"

#define COST 1e-3
#define EDGE 0.0443
#define LAST_EDGE 0.0313
#define MISFIT_WEIGHT 1.8
#define STEEPNESS_WEIGHT 0.42
#define DETERMINANT_WEIGHT 0.15
#define NOTCH_WEIGHT 5.5
#define HAZE_WEIGHT 0.2
#define HAZE_UNDER 0.4
#define NOISE_FLOOR 0.05 /* under which a PSF's power is no loss, over the roughness */
#define RIM 0.5          /* of the PSFs' reach: where the frame leaves the image uncertain */

enum { COSTS, STEEPNESS, MEASURES };

/* Those two for each pixel, with all candidates' channels for one before those for the next. */
static FvImage measures(FvExec *x, const FvPyramidLevel *level, FvImage transfer, double scale,
                        int rim)
{
    FvImage latent = fv_workspace(x, level->observed);
    fv_predict_l0(x, latent, level, transfer, COST, LAST_EDGE);
    FvImage reblurred = fv_reblurred(x, latent, transfer), stack = fv_stacked(latent);

    FvProgram *p = fv_program(x);
    FvPixel slopes = fv_edge(p, level, (FvPrediction){latent, 0}, 0, 0);
    FvValue slope = fv_scale(p, fv_hypot(p, slopes.at[0], slopes.at[1]), 1 / (EDGE * scale));
    FvValue error =
        fv_sub(p, fv_stack_at(p, reblurred, 0, 0), fv_stack_at(p, level->observed, 0, 0));
    FvValue misfit = fv_scale(p, fv_mul(p, error, error), MISFIT_WEIGHT / (COST * scale * scale));
    FvValue inside = fv_within(p, level, rim, rim + 1);
    FvPixel pixel = {.at = {
                         [COSTS] = fv_mul(p, inside, fv_add(p, slope, misfit)),
                         [STEEPNESS] = fv_mul(p, inside, fv_mul(p, slope, slope)),
                     }};
    FvImage planes =
        fv_map(p, fv_workspace(x, fv_shape(stack.width, stack.height, MEASURES, FV_F32)), pixel);
    return fv_planar(fv_shape(latent.width, latent.height, MEASURES * latent.channels, FV_F32),
                     planes.data);
}

static FvImage log_powers(FvExec *x, const FvPyramidLevel *level, FvImage transfer)
{
    FvProgram *p = fv_program(x);
    FvImage logs = fv_workspace(x, fv_retyped(transfer, FV_F32));
    FvValue power = fv_mul_add(p, fv_sample(p, level->roughness, 0), fv_const(p, NOISE_FLOOR),
                               fv_squared_magnitude(p, fv_stacked(transfer), 0));
    fv_map_value(p, fv_stacked(logs), fv_log(p, power));
    return logs;
}

/* The power of the image's slopes at each frequency. What lies beyond the frame is left out, since
 * it was filled in under one PSF or another. */
static FvImage slope_powers(FvExec *x, const FvPyramidLevel *level)
{
    FvImage gray = fv_channel(level->observed, 0);
    FvProgram *p = fv_program(x);
    FvValue inside =
        fv_padded_inside(p, fv_resized(gray, level->image.width - 1, level->image.height - 1));
    FvPixel slopes = {.shape = fv_shape(gray.width, gray.height, 2, FV_F32)};
    for (int down = 0; down < 2; down++)
        slopes.at[down] = fv_mul(p, inside, fv_difference(p, gray, 0, !down, down, 0, 0));
    FvImage spectra = fv_rfft(x, fv_new_spectrum(x, slopes.shape),
                              fv_map(p, fv_workspace(x, slopes.shape), slopes));
    return fv_map_value(
        p, fv_workspace(x, fv_retyped(fv_channel(spectra, 0), FV_F32)),
        fv_add(p, fv_squared_magnitude(p, spectra, 0), fv_squared_magnitude(p, spectra, 1)));
}

enum { BANDS = 32, DEPTHS = 3 };

/* For each candidate, how much likelier the image's spectrum is with the PSF's notches than
 * without, as a mean log. Each band of frequencies has its own power and depth of notches, so that
 * only the pattern counts, and no smooth fall. */
static const double *notch_evidence(FvExec *x, const FvPyramidLevel *level, FvImage transfer)
{
    static const double floors[DEPTHS] = {3e-4, 3e-3, 3e-2};
    FvImage stack = fv_stacked(transfer);
    FvImage powers = fv_extend(x, fv_workspace(x, fv_retyped(stack, FV_F32)),
                               slope_powers(x, level), 0, 0, FV_BORDER_WRAP);
    FvProgram *p = fv_program(x);
    FvPixel terms = {.shape = fv_shape(stack.width, stack.height, 2 * DEPTHS + 1, FV_F32)};
    FvValue power = fv_add(p, fv_sample(p, powers, 0), fv_const(p, 1e-12));
    terms.at[2 * DEPTHS] = power;
    for (int i = 0; i < DEPTHS; i++) {
        FvValue passed = fv_add(p, fv_squared_magnitude(p, stack, 0), fv_const(p, floors[i]));
        terms.at[i] = fv_div(p, power, passed);
        terms.at[DEPTHS + i] = fv_log(p, passed);
    }
    FvImage bands = fv_averaged(x, fv_map(p, fv_workspace(x, terms.shape), terms), BANDS / 2,
                                BANDS * transfer.channels);

    p = fv_program(x);
    FvValue best = fv_const(p, 0);
    for (int i = 0; i < DEPTHS; i++) {
        FvValue ratio = fv_div(p, fv_sample(p, bands, 2 * DEPTHS), fv_sample(p, bands, i));
        best = fv_max(p, fv_sub(p, fv_log(p, ratio), fv_sample(p, bands, DEPTHS + i)), best);
    }
    FvImage evidence = fv_workspace(x, fv_shape(BANDS / 2, BANDS, transfer.channels, FV_F32));
    fv_map_value(p, fv_stacked(evidence), best);
    return fv_read(x, fv_moment(fv_moments(x, evidence), FV_MOMENT_MEAN));
}

static const double *means_of(FvExec *x, FvImage planes)
{
    return fv_read(x, fv_moment(fv_moments(x, planes), FV_MOMENT_MEAN));
}

void fv_score_psfs(FvExec *x, double *scores, FvPyramidLevel *level, const FvPsf *psfs,
                   double scale)
{
    int count = level->observed.channels, reach = fv_widest_reach(psfs, count);
    FvLatentPrior priors[FV_MOST_CANDIDATES];
    for (int c = 0; c < count; c++)
        priors[c] = (FvLatentPrior){.scale = scale, .cost = 1};
    fv_set_priors(x, level, priors);

    FvScope scope = fv_scope(x);
    FvImage transfer = fv_transfer_functions(x, level, psfs);
    const double *means = means_of(x, measures(x, level, transfer, scale, (int)(RIM * reach)));
    const double *determinant = means_of(x, log_powers(x, level, transfer));
    const double *notches = notch_evidence(x, level, transfer);
    for (int c = 0; c < count; c++)
        scores[c] = !means || !notches || !determinant
                        ? 0
                        : log(means[COSTS * count + c] + 1e-12) -
                              STEEPNESS_WEIGHT * log(means[STEEPNESS * count + c] + 1e-12) +
                              DETERMINANT_WEIGHT * determinant[c] - NOTCH_WEIGHT * notches[c] +
                              HAZE_WEIGHT * fv_psf_haze(psfs[c], HAZE_UNDER);
    fv_scope_end(x, scope);
}
