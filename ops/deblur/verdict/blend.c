#include "ops/deblur/verdict/blend.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/deblur/image_stats.h"

#define HARMLESS_CHANGE 0.0154 /* as RMS, over the range of the samples: 36.2 dB */

FvBlend fv_even_blend(FvExec *x, double share, double freedom)
{
    float *cell = fv_host_scratch(x, sizeof *cell);
    if (cell)
        *cell = (float)share;
    return (FvBlend){fv_planar(fv_shape(1, 1, 1, FV_F32), cell), freedom};
}

/* A hole in the image counts as restored already. */
static FvValue original(FvProgram *p, FvImage image, FvImage restored, int channel)
{
    return fv_finite_or(p, fv_sample(p, image, channel), fv_sample(p, restored, channel));
}

static FvPixel change_by(FvProgram *p, FvImage image, FvImage restored, FvImage shares)
{
    FvPixel pixel = fv_load(p, restored);
    for (int c = 0; c < image.channels; c++)
        pixel.at[c] = fv_mul(p, fv_sample(p, shares, 0),
                             fv_sub(p, pixel.at[c], original(p, image, restored, c)));
    return pixel;
}

static double harmless_part(FvExec *x, FvImage image, FvImage restored, FvImage shares)
{
    FvProgram *p = fv_program(x);
    FvImage change = fv_map(p, fv_floats(x, image), change_by(p, image, restored, shares));
    const double *changes = fv_read(x, fv_moments(x, change));
    const double *levels = fv_read(x, fv_moments(x, fv_finite_image(x, image)));
    if (!levels || !changes)
        return 1;
    double least = INFINITY, most = -INFINITY, norm = 0;
    for (int c = 0; c < image.channels; c++, levels += FV_MOMENTS, changes += FV_MOMENTS) {
        least = fmin(least, levels[FV_MOMENT_MIN]);
        most = fmax(most, levels[FV_MOMENT_MAX]);
        norm = hypot(norm, hypot(changes[FV_MOMENT_MEAN], changes[FV_MOMENT_STDDEV]));
    }
    return norm > 0 ? HARMLESS_CHANGE * (most - least) * sqrt(image.channels) / norm : 1;
}

FvImage fv_blend_restored(FvExec *x, FvImage dst, FvImage image, FvImage restored, FvBlend blend)
{
    FvImage shares = fv_floats(x, fv_shape(image.width, image.height, 1, FV_F32));
    fv_resize_into(x, shares, fv_upload(x, blend.shares), FV_FILTER_LINEAR);
    for (int first = 0; first < image.channels; first += FV_CHANNEL_GROUP) {
        FvScope scope = fv_scope(x);
        FvImage before = fv_channel_group(image, first), after = fv_channel_group(restored, first);
        double part = 1;
        if (isfinite(blend.freedom))
            part = fmin(blend.freedom * harmless_part(x, before, after, shares), 1);
        FvProgram *p = fv_program(x);
        FvPixel pixel = change_by(p, before, after, shares);
        for (int c = 0; c < before.channels; c++)
            pixel.at[c] =
                fv_mul_add(p, pixel.at[c], fv_const(p, part), original(p, before, after, c));
        fv_map(p, fv_channel_group(dst, first), pixel);
        fv_scope_end(x, scope);
    }
    return dst;
}
