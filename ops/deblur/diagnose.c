#include "ops/deblur/diagnose.h"

#include "ops/common/images.h"
#include "ops/deblur/match.h"
#include "ops/deblur/noise.h"

#define EDGES_OVER_NOISE 2.5
#define LEAST_ISOTROPY 0.12
#define DETAIL_OVER_NOISE 5.0
#define LEAST_DETAIL 0.03 /* of the contrast */

enum { LEAST_SIDE = 7, TRIAL_SIDE = 640 };

/* What a trial cannot see. Noise, shading and stripes fit any PSF. And a subject in focus before a
 * blurred background holds detail that the PSF would have removed. */
static FvVerdict check_image(FvExec *x, FvImage image, FvImage region, FvPsf psf)
{
    image = fv_finite_image(x, fv_channel_group(image, 0));
    FvImageStats stats = fv_image_stats(x, image);
    FvNoise noise = fv_measure_noise(x, image, psf, stats);
    FvDetail detail = fv_measure_detail(x, region);
    if (detail.least < EDGES_OVER_NOISE * noise.quiet * stats.contrast ||
        detail.least < LEAST_ISOTROPY * detail.most)
        return FV_FEATURELESS;
    bool sharp = noise.loud > fmax(DETAIL_OVER_NOISE * noise.quiet, LEAST_DETAIL);
    return sharp ? FV_PARTLY_SHARP : FV_SHAKEN;
}

FvDiagnosis fv_diagnose(FvExec *x, FvImage image, int side, FvEdges edges, double progress_to)
{
    if (!side) {
        side = fv_usual_psf_side(image);
        if (side < LEAST_SIDE)
            return (FvDiagnosis){.verdict = FV_TOO_SMALL, .shake.psf = fv_psf_point(x)};
    }
    FvShake shake = fv_find_shake(x, image, side, edges, 0, progress_to);
    FvDiagnosis found = {FV_SHAKEN, shake, shake.trial.confidence};
    if (found.confidence < FV_LEAST_CONFIDENCE && fv_is_live(x)) {
        found.verdict = shake.has_glare        ? FV_GLARING
                        : shake.trial.is_point ? FV_SHARP
                                               : FV_DOUBTFUL;
        return found;
    }
    FvScope scope = fv_scope(x);
    found.verdict = check_image(x, shake.has_glare ? shake.region : image, shake.region, shake.psf);
    fv_scope_end(x, scope);
    if (found.verdict != FV_SHAKEN)
        found.confidence = 0;
    return found;
}

FvDiagnosis fv_diagnose_pair(FvExec *x, FvImage image, FvImage latent, int side)
{
    side = side ? side : fv_usual_psf_side(image);
    if (side == 1)
        return (FvDiagnosis){.shake.psf = fv_psf_point(x)};
    FvScope scope = fv_scope(x);
    FvImage gray = fv_finite_image(x, fv_luma_image(x, image));
    FvSearch search = {
        .map = fv_edge_map(x, gray), .contrast = fv_image_stats(x, gray).contrast, .side = side};
    FvPsf psf = fv_match_psf(x, &search, fv_finite_image(x, fv_luma_image(x, latent)));
    FvTrial trial = fv_try_psf(x, fv_best_region(&search.map, TRIAL_SIDE), search.contrast, psf, 1);
    fv_scope_keep(x, scope, (FvImage){.data = psf.taps});
    return (FvDiagnosis){.shake.psf = psf, .confidence = trial.confidence};
}
