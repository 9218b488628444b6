#include "ops/deblur/diagnose.h"

#include "ops/common/images.h"
#include "ops/deblur/confidence.h"
#include "ops/deblur/glare.h"
#include "ops/deblur/noise.h"

#define EDGES_OVER_NOISE 2.5
#define LEAST_ISOTROPY 0.12
#define DETAIL_OVER_NOISE 5.0
#define LEAST_DETAIL 0.03 /* of the contrast */

enum { IMAGE_PER_PSF = 5, LEAST_SIDE = 7, TRIAL_SIDE = 640 };

/* In the order in which they are tried. An estimate goes astray on the coarsest levels, where a
 * scene's own patterns can pass for blur. So the second starts finer, and the third prunes more. */
static const struct {
    double side, strictness;
} approaches[] = {{1, 1}, {0.5, 1.2}, {1, 2}};

typedef struct {
    FvPsf psf;
    FvTrial trial;
} Attempt;

/* Each takes half of the progress that is left. */
static Attempt attempt(FvExec *x, FvSearch *search, double progress_to)
{
    search->progress_from = search->progress_to;
    search->progress_to = (search->progress_from + progress_to) / 2;
    FvPsf psf = fv_estimate_psf(x, search);
    FvImage region = fv_best_region(&search->map, TRIAL_SIDE);
    return (Attempt){psf, fv_try_psf(x, region, search->contrast, psf, search->progress_to)};
}

static bool passes(Attempt a)
{
    return a.trial.confidence >= FV_LEAST_CONFIDENCE;
}

static Attempt best_attempt(FvExec *x, FvSearch *search, FvImage gray, int side, double progress_to)
{
    search->map = fv_edge_map(x, gray);
    search->contrast = fv_image_stats(x, gray).contrast;
    Attempt best = {0};
    for (int i = 0; i < FV_COUNT(approaches) && !passes(best); i++) {
        search->side = (int)(side * approaches[i].side) | 1;
        search->strictness = approaches[i].strictness;
        Attempt next = attempt(x, search, progress_to);
        if (next.trial.is_point)
            return next;
        if (i == 0 || next.trial.confidence > best.trial.confidence)
            best = next;
    }
    return best;
}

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

static FvDiagnosis examine(FvExec *x, FvImage image, FvSearch search, int side, double progress_to)
{
    FvImage gray = fv_finite_image(x, fv_luma_image(x, image));
    Attempt best = best_attempt(x, &search, gray, side, progress_to);
    bool has_glare = !passes(best) && fv_hide_glare(x, image, &gray);
    if (has_glare)
        best = best_attempt(x, &search, gray, side, progress_to);

    FvDiagnosis found = {FV_SHAKEN, best.psf, best.trial.confidence, has_glare};
    if (!passes(best) && fv_is_live(x)) {
        found.verdict = has_glare ? FV_GLARING : best.trial.is_point ? FV_SHARP : FV_DOUBTFUL;
        return found;
    }
    FvImage region = fv_best_region(&search.map, TRIAL_SIDE);
    found.verdict = check_image(x, has_glare ? gray : image, region, best.psf);
    if (found.verdict != FV_SHAKEN)
        found.confidence = 0;
    return found;
}

static int usual_side(FvImage image)
{
    return FV_MIN(FV_MIN(image.width, image.height) / IMAGE_PER_PSF | 1, FV_MOST_PSF_SIDE);
}

FvDiagnosis fv_diagnose(FvExec *x, FvImage image, int side, FvEdges edges, double progress_to)
{
    if (!side) {
        side = usual_side(image);
        if (side < LEAST_SIDE)
            return (FvDiagnosis){.verdict = FV_TOO_SMALL, .psf = fv_psf_point(x)};
    }
    FvScope scope = fv_scope(x);
    FvDiagnosis found = examine(x, image, (FvSearch){.edges = edges}, side, progress_to);
    fv_scope_keep(x, scope, (FvImage){.data = found.psf.taps});
    return found;
}

FvDiagnosis fv_diagnose_pair(FvExec *x, FvImage image, FvImage latent, int side)
{
    side = side ? side : usual_side(image);
    if (side == 1)
        return (FvDiagnosis){.psf = fv_psf_point(x)};
    FvScope scope = fv_scope(x);
    FvImage gray = fv_finite_image(x, fv_luma_image(x, image));
    FvSearch search = {
        .map = fv_edge_map(x, gray), .contrast = fv_image_stats(x, gray).contrast, .side = side};
    FvPsf psf = fv_match_psf(x, &search, fv_finite_image(x, fv_luma_image(x, latent)));
    FvTrial trial = fv_try_psf(x, fv_best_region(&search.map, TRIAL_SIDE), search.contrast, psf, 1);
    fv_scope_keep(x, scope, (FvImage){.data = psf.taps});
    return (FvDiagnosis){.psf = psf, .confidence = trial.confidence};
}
