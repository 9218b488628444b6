/* The right PSF gathers the image's slopes into few, steep edges, and leaves little misfit. So the
 * sum of the slopes is set against their energy (Krishnan, Tay and Fergus, 2011): alone it would
 * favor no blur. And the more frequencies a PSF blocks, the more sharp images explain the blurred
 * one, for which the marginal likelihood credits it with a log determinant (Levin, Weiss, Durand
 * and Freeman, 2011). */
#include "ops/deblur/score.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/deblur/predict.h"
#include "ops/deblur/psf_shape.h"
#include "ops/fourier/response.h"

#define COST 1e-3
#define EDGE 0.0443
#define LAST_EDGE 0.0313
#define MISFIT_WEIGHT 1.8
#define STEEPNESS_WEIGHT 0.38
#define DETERMINANT_WEIGHT 0.25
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

static const double *means_of(FvExec *x, FvImage planes)
{
    return fv_read(x, fv_moment(fv_moments(x, planes), FV_MOMENT_MEAN));
}

void fv_score_psfs(FvExec *x, double *scores, FvPyramidLevel *level, const FvPsf *psfs,
                   double scale)
{
    int count = level->observed.channels, reach = 0;
    FvLatentPrior priors[FV_MOST_CANDIDATES];
    for (int c = 0; c < count; c++) {
        priors[c] = (FvLatentPrior){.scale = scale, .cost = 1};
        reach = FV_MAX(reach, fv_psf_reach(psfs[c]));
    }
    fv_set_priors(x, level, priors);

    FvScope scope = fv_scope(x);
    FvImage transfer = fv_transfer_functions(x, level, psfs);
    const double *means = means_of(x, measures(x, level, transfer, scale, (int)(RIM * reach)));
    const double *determinant = means_of(x, log_powers(x, level, transfer));
    for (int c = 0; c < count; c++)
        scores[c] = !means || !determinant
                        ? 0
                        : log(means[COSTS * count + c] + 1e-12) -
                              STEEPNESS_WEIGHT * log(means[STEEPNESS * count + c] + 1e-12) +
                              DETERMINANT_WEIGHT * determinant[c];
    fv_scope_end(x, scope);
}
