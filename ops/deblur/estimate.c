#include "ops/deblur/estimate.h"

#include "ops/deblur/psf_fit.h"
#include "ops/deblur/psf_shape.h"

#define COARSEST_SIDE 5.0
#define REGION_SIDE 640 /* of the part of each level that is used */
#define ROUNDS 5        /* on each level */

#define LAST_COST 5e-4 /* of an edge */
#define MOST_COST 4e-3
#define COST_PER_LEVEL 1.5

#define COARSE_FAINT 0.13
#define FINE_FAINT 0.07

/* Predicted edges are steps and real ones are not, so the fit comes out a little too wide. */
#define THINNING 0.17

static void alternate(FvExec *x, const FvPyramidLevel *level, FvPsf psf, FvEdges edges, double cost)
{
    FvPrediction prediction = edges == FV_EDGES_L0 ? fv_predict_l0(x, level, psf, cost)
                                                   : fv_predict_shock(x, level, psf, cost);
    int reach = psf.width / 2;
    if (fv_is_live(x))
        reach = FV_MIN(reach, fv_psf_reach(psf) + FV_FIT_GROWTH);
    fv_fit_psf(x, psf, fv_normal_equations(x, level, prediction, reach));
}

/* Level 0 is the image's own scale, and each one above is smaller by the root of 2. */
static void refine(FvExec *x, const FvSearch *search, FvPsf psf, int height)
{
    FvScope scope = fv_scope(x);
    double zoom = pow(M_SQRT2, height);
    double faint = (height ? COARSE_FAINT : FINE_FAINT) * search->strictness;
    FvImage region = fv_best_region(&search->map, (int)(REGION_SIDE * zoom));
    FvPyramidLevel level = fv_pyramid_level(x, region, search->contrast, zoom, psf.width);
    for (int round = 1; round <= ROUNDS; round++) {
        FvScope inner = fv_scope(x);
        double cost = LAST_COST * pow(COST_PER_LEVEL, height + 1 - (double)round / ROUNDS);
        alternate(x, &level, psf, search->edges, fmin(cost, MOST_COST));
        fv_prune_psf(x, psf, faint);
        fv_scope_end(x, inner);
    }
    fv_scope_end(x, scope);
}

FvPsf fv_estimate_psf(FvExec *x, const FvSearch *search)
{
    int top = FV_MAX((int)(2 * log2(search->side / COARSEST_SIDE)), 0);
    double share = (search->progress_to - search->progress_from) / (top + 1);
    FvPsf psf = fv_psf_point(x);
    for (int height = top;
         height >= 0 && fv_checkpoint(x, search->progress_to - share * (height + 1)); height--) {
        int side = (int)ceil(search->side / pow(M_SQRT2, height)) | 1;
        psf = fv_psf_reframed(x, psf, side, height == top ? 1 : M_SQRT2);
        refine(x, search, psf, height);
    }
    psf = fv_psf_reframed(x, fv_psf_sharpened(x, psf, THINNING), search->side, 1);
    return fv_is_live(x) ? fv_psf_reframed(x, psf, 2 * fv_psf_reach(psf) + 1, 1) : psf;
}
