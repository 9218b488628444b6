#include "ops/deblur/diagnose.h"

#include "ops/common/images.h"
#include "ops/deblur/glare.h"
#include "ops/deblur/trial.h"

#define SURE 0.9 /* a confidence that calls for no second opinion */

enum { PICTURE_PER_PSF = 5, LEAST_SIDE = 7, TRIAL_SIDE = 640 };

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
    FvImage region = fv_channel(fv_best_region(&search->map, TRIAL_SIDE), 0);
    return (Attempt){psf, fv_try_psf(x, region, search->contrast, psf, search->progress_to)};
}

static bool passes(Attempt a)
{
    return a.trial.confidence >= FV_LEAST_CONFIDENCE;
}

static Attempt best_attempt(FvExec *x, FvSearch *search, double progress_to)
{
    search->strict = false;
    Attempt first = attempt(x, search, progress_to);
    if (fv_is_live(x) && (first.trial.is_point || first.trial.confidence >= SURE))
        return first;
    search->strict = true;
    Attempt second = attempt(x, search, progress_to);
    bool improves = passes(second) && second.trial.focusing > first.trial.focusing;
    return improves || !passes(first) ? second : first;
}

FvDiagnosis fv_diagnose(FvExec *x, FvImage picture, int side, FvEdges edges, double progress_to)
{
    if (!side) {
        side =
            FV_MIN(FV_MIN(picture.width, picture.height) / PICTURE_PER_PSF | 1, FV_MOST_PSF_SIDE);
        if (side < LEAST_SIDE)
            return (FvDiagnosis){FV_TOO_SMALL, fv_psf_point(x), 0};
    }
    FvImage gray = fv_finite_image(x, fv_luma_image(x, picture));
    FvSurvey survey = fv_survey(x, gray);
    FvSearch search = {fv_edge_map(x, gray), survey.contrast, side, .edges = edges};
    Attempt best = best_attempt(x, &search, progress_to);
    FvVerdict otherwise = best.trial.is_point ? FV_SHARP : FV_DOUBTFUL;

    if (!fv_is_live(x) || !passes(best)) {
        FvGlare glare = fv_find_glare(x, picture, gray, fv_survey(x, picture));
        if (glare.dominates) {
            search.map = fv_edge_map(x, glare.marked);
            search.contrast = glare.contrast;
            best = best_attempt(x, &search, progress_to);
            otherwise = FV_GLARING;
        }
    }
    bool shaken = passes(best) || !fv_is_live(x);
    return (FvDiagnosis){shaken ? FV_SHAKEN : otherwise, best.psf, best.trial.confidence};
}
