#include "ops/fourier/taper.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

/* One row, since a cosine for each pixel would take longer than the transform. */
static FvImage taper(FvExec *x, int length, double share)
{
    FvProgram *p = fv_program(x);
    FvValue position = fv_column(p);
    FvValue inward =
        fv_min(p, fv_affine(p, position, 1, 0.5), fv_affine(p, position, -1, length - 0.5));
    FvValue phase = fv_clamp(p, fv_scale(p, inward, FV_PI / (share * length)), 0, FV_PI);
    return fv_map_value(p, fv_workspace(x, fv_shape(length, 1, 1, FV_F32)),
                        fv_affine(p, fv_cos(p, phase), -0.5, 0.5));
}

FvValue fv_tapered_luma(FvProgram *p, FvImage image, double share)
{
    FvExec *x = fv_program_exec(p);
    FvImage luma = fv_luma_image(x, image), mean = fv_moment(fv_moments(x, luma), FV_MOMENT_MEAN);
    FvValue detail = fv_sub(p, fv_sample(p, luma, 0), fv_sample(p, mean, 0));
    FvValue window = fv_mul(p, fv_sample(p, taper(x, luma.width, share), 0),
                            fv_sample(p, fv_transposed(taper(x, luma.height, share)), 0));
    return fv_mul(p, fv_finite_or(p, detail, fv_const(p, 0)), window);
}
