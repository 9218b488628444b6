#include "ops/deblur/estimate.h"

#include "ops/deblur/fit.h"
#include "ops/deblur/region.h"

#include <string.h>

#define PICTURE_PER_PSF 5.0
#define COARSEST_SIDE 5.0
#define REGION_SIDE 640
#define ROUNDS 5
#define FINE_ROUNDS 5
#define LAST_COST 5e-4
#define MOST_COST 4e-3
#define COST_PER_LEVEL 1.5
#define FAINT 0.05
#define SMOOTHING 0.0
#define POLISH_ROUNDS 0
#define POLISH_FAINT 0.03
#define POLISH_SMOOTHING 0.0
#define LOCAL_CONTRAST 0

typedef FvPrediction Predictor(FvExec *x, const FvLevel *level, FvPsf psf, double cost);

int fv_most_psf_side(FvImage picture)
{
    int side = (int)(FV_MIN(picture.width, picture.height) / PICTURE_PER_PSF) | 1;
    return FV_MIN(side, FV_MOST_PSF_SIDE);
}

static void alternate(FvExec *x, const FvLevel *level, FvPsf psf, Predictor *predict, double cost,
                      double smoothing, double faint)
{
    FvScope scope = fv_scope(x);
    int side = psf.width;
    if (fv_is_live(x))
        side = FV_MIN(side, 2 * (fv_psf_reach(psf) + FV_FIT_GROWTH) + 1);
    fv_fit_psf(x, psf, fv_gather_evidence(x, level, predict(x, level, psf, cost), side), smoothing);
    fv_prune_psf(x, psf, faint);
    fv_scope_end(x, scope);
}

static void refine(FvExec *x, const FvLevel *level, FvPsf psf, int height, FvEdges edges)
{
    Predictor *predict = edges == FV_EDGES_L0 ? fv_predict_l0 : fv_predict_shock;
    int rounds = height ? ROUNDS : FINE_ROUNDS;
    for (int round = 1; round <= rounds; round++) {
        double cost = LAST_COST * pow(COST_PER_LEVEL, height + 1 - (double)round / rounds);
        alternate(x, level, psf, predict, fmin(cost, MOST_COST), SMOOTHING, FAINT);
    }
    for (int round = 0; height == 0 && round < POLISH_ROUNDS; round++)
        alternate(x, level, psf, fv_predict_tv, 0, POLISH_SMOOTHING, POLISH_FAINT);
}

FvEstimate fv_estimate_psf(FvExec *x, FvImage gray, FvSurvey survey, int side, FvEdges edges,
                           double progress_to)
{
    FvEstimate estimate = {fv_psf_blank(x, 1, 1), gray};
    if (estimate.psf.taps)
        estimate.psf.taps[0] = 1;
    if (side == 1)
        return estimate;

    FvEdgeMap map = fv_edge_map(x, gray, survey.ceiling);
    int top = FV_MAX((int)(2 * log2(side / COARSEST_SIDE)), 0);
    for (int height = top;
         height >= 0 && fv_checkpoint(x, progress_to * (top - height) / (top + 1)); height--) {
        double zoom = pow(M_SQRT2, height);
        int level_side = (int)ceil(side / zoom) | 1;
        estimate.psf = fv_psf_reframed(x, estimate.psf, level_side, height == top ? 1 : M_SQRT2);
        estimate.region = fv_best_region(&map, (int)(REGION_SIDE * zoom));
        FvScope scope = fv_scope(x);
        FvLevel level =
            fv_level(x, estimate.region, zoom, level_side, survey.contrast, survey.ceiling);
        refine(x, &level, estimate.psf, height, edges);
        fv_scope_end(x, scope);
    }
    estimate.psf = fv_psf_reframed(x, estimate.psf, side, 1);
    if (fv_is_live(x))
        estimate.psf = fv_psf_reframed(x, estimate.psf, 2 * fv_psf_reach(estimate.psf) + 1, 1);
    return estimate;
}
