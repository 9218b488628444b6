#include "ops/deblur/gentle.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/fourier/response.h"

/* The survey takes every edge for a step. Lines and texture make them look sharper than they are.
 */
#define CRISP_VARIANCE (-0.6)
#define UNDERESTIMATE 1.5

#define LEAST_DEFOCUS 2.0 /* as a variance */
#define ROUND_FROM 0.4

#define DAMPING 0.08 /* holds the gain to about 2 */
#define REACH 2.0    /* in standard deviations */

/* Softness may be the subject's own, as a cloud's is, and nothing tells that for sure. So the RMS
 * of the change stays under this share of the brightest sample: 36.2 dB. */
#define MOST_CHANGE 0.0154

enum { MOST_RADIUS = 15 };

static double assumed(double variance)
{
    return UNDERESTIMATE * fmax(variance - CRISP_VARIANCE, 0);
}

bool fv_is_defocus(FvSoftness softness)
{
    return assumed(softness.across) > fmax(LEAST_DEFOCUS, ROUND_FROM * assumed(softness.along));
}

int fv_gentle_side(FvSoftness softness)
{
    return 2 * (int)fmin(1 + REACH * sqrt(assumed(softness.along)), MOST_RADIUS) + 1;
}

/* Wiener's filter, but with a gain of 1, not 0, where the blur left nothing. */
static FvImage filtered(FvExec *x, FvImage image, FvSoftness softness, int margin)
{
    FvResponse f = fv_response(x, image, margin, FV_BORDER_REFLECT);
    FvProgram *p = f.program;
    double c = cos(softness.angle), s = sin(softness.angle), rate = -2 * FV_PI * FV_PI;
    FvValue along = fv_mul_add(p, f.u, fv_const(p, c), fv_scale(p, f.v, s));
    FvValue across = fv_mul_add(p, f.v, fv_const(p, c), fv_scale(p, f.u, -s));
    FvValue blur =
        fv_exp(p, fv_add(p, fv_scale(p, fv_mul(p, along, along), rate * assumed(softness.along)),
                         fv_scale(p, fv_mul(p, across, across), rate * assumed(softness.across))));
    FvValue damping = fv_const(p, DAMPING);
    FvValue gain = fv_div(p, fv_add(p, blur, damping), fv_mul_add(p, blur, blur, damping));
    return fv_apply_response(&f, fv_floats(x, image), gain);
}

static FvImage change_of(FvExec *x, FvImage image, FvSoftness softness)
{
    int side = fv_is_live(x) ? fv_gentle_side(softness) : 2 * MOST_RADIUS + 1, radius = side / 2;
    FvImage change = filtered(x, image, softness, 2 * side);
    FvImage least = fv_rank(x, fv_floats(x, image), image, radius, radius, 0, FV_BORDER_NEAREST);
    FvImage most =
        fv_rank(x, fv_floats(x, image), image, radius, radius, side * side - 1, FV_BORDER_NEAREST);
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, change);
    for (int c = 0; c < image.channels; c++) {
        FvValue held =
            fv_min(p, fv_max(p, pixel.at[c], fv_sample(p, least, c)), fv_sample(p, most, c));
        pixel.at[c] = fv_sub(p, held, fv_sample(p, image, c));
    }
    return fv_map(p, change, pixel);
}

static double allowed_share(FvExec *x, FvImage image, FvImage change)
{
    const double *levels = fv_read(x, fv_moments(x, fv_colors(image)));
    const double *changes = fv_read(x, fv_moments(x, fv_colors(change)));
    if (!levels || !changes)
        return 1;
    double least = 0, most = 0, norm = 0;
    for (int c = 0; c < fv_color_count(image); c++, levels += FV_MOMENTS, changes += FV_MOMENTS) {
        least = fmin(least, levels[FV_MOMENT_MIN]);
        most = fmax(most, levels[FV_MOMENT_MAX]);
        norm = hypot(norm, hypot(changes[FV_MOMENT_MEAN], changes[FV_MOMENT_STDDEV]));
    }
    return fmin(MOST_CHANGE * (most - least) * sqrt(fv_color_count(image)) / norm, 1);
}

FvImage fv_sharpen_gently(FvExec *x, FvImage dst, FvImage in, FvSoftness softness)
{
    for (int first = 0; first < in.channels; first += FV_CHANNEL_GROUP) {
        FvScope scope = fv_scope(x);
        FvImage group = fv_finite_image(x, fv_channel_group(in, first));
        FvImage change = change_of(x, group, softness);
        FvProgram *p = fv_program(x);
        FvValue share = fv_const(p, allowed_share(x, group, change));
        FvPixel pixel = fv_load(p, group);
        for (int c = 0; c < group.channels; c++)
            pixel.at[c] = fv_mul_add(p, fv_sample(p, change, c), share, pixel.at[c]);
        fv_map(p, fv_channel_group(dst, first), pixel);
        fv_scope_end(x, scope);
    }
    return dst;
}
