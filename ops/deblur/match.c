#include "ops/deblur/match.h"

#include "ops/deblur/psf_fit.h"
#include "ops/deblur/psf_shape.h"

#define GIVEN_EDGE 0.05 /* of the contrast: a gentler slope is taken for noise */
#define FAINT 0.07

enum { REGION_SIDE = 640, ROUNDS = 5 };

FvPsf fv_match_psf(FvExec *x, const FvSearch *search, FvImage latent)
{
    FvEdgeMap twin = search->map;
    twin.gray = latent;
    int side = search->side, reach = side / 2;
    FvPyramidLevel blurred =
        fv_pyramid_level(x, fv_best_region(&search->map, REGION_SIDE), search->contrast, 1, side);
    FvPyramidLevel sharp =
        fv_pyramid_level(x, fv_best_region(&twin, REGION_SIDE), search->contrast, 1, side);
    FvNormalEquations equations =
        fv_normal_equations(x, &blurred, (FvPrediction){sharp.observed, GIVEN_EDGE}, reach);

    FvPsf psf = fv_psf_reframed(x, fv_psf_point(x), side, 1);
    for (int round = 0; round < ROUNDS + reach / FV_FIT_GROWTH; round++) {
        FvScope scope = fv_scope(x);
        fv_fit_psf(x, psf, equations);
        fv_prune_psf(x, psf, FAINT);
        fv_scope_end(x, scope);
    }
    return psf;
}
