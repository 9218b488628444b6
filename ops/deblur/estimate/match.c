#include "ops/deblur/estimate/match.h"

#include "ops/common/images.h"
#include "ops/deblur/estimate/psf_fit.h"
#include "ops/deblur/estimate/psf_shape.h"
#include "ops/deblur/image_stats.h"

#define GIVEN_EDGE 0.05 /* of the contrast: a gentler slope is taken for noise */

enum { REGION_SIDE = 640, ROUNDS = 5 };

static const FvLatentPrior plain = {.scale = 1, .cost = 1};
static const FvPsfPrior exact = {.ridge = 0.03, .faint = 0.07};

static void fit(FvExec *x, const FvShake *shake, FvImage latent)
{
    int side = shake->psf.width, reach = side / 2;
    FvPyramidLevel blurred =
        fv_pyramid_level(x, shake->region, shake->contrast, 1, side, &plain, 1);
    FvPyramidLevel sharp = fv_pyramid_level(x, latent, shake->contrast, 1, side, &plain, 1);
    FvNormalEquations equations =
        fv_normal_equations(x, &blurred, (FvPrediction){sharp.observed, GIVEN_EDGE}, reach);
    for (int round = 0; round < ROUNDS + reach / FV_FIT_GROWTH; round++) {
        FvScope scope = fv_scope(x);
        fv_fit_psfs(x, &shake->psf, &exact, 1, equations);
        fv_scope_end(x, scope);
    }
}

FvShake fv_match_shake(FvExec *x, FvImage image, FvImage latent, int side)
{
    FvEdgeMap map = fv_edge_map(x, fv_finite_image(x, fv_luma_image(x, image)));
    FvShake shake = {
        .psf = fv_psf_reframed(x, fv_psf_point(x), side, 1),
        .region = fv_best_region(&map, REGION_SIDE),
        .contrast = fv_image_stats(x, map.gray).contrast,
        .gamma = 1,
    };
    FvScope scope = fv_scope(x);
    map.gray = fv_finite_image(x, fv_luma_image(x, latent));
    if (side > 1)
        fit(x, &shake, fv_best_region(&map, REGION_SIDE));
    fv_scope_end(x, scope);
    return shake;
}
