#include "ops/deblur/verdict/gentle.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/fourier/response.h"

/* The survey takes every edge for a step. Lines and texture make them look sharper than they are.
 */
#define CRISP_VARIANCE (-0.6)
#define UNDERESTIMATE 1.5
#define TRUSTED_ELONGATION 0.7 /* the rest is how the scene's own edges run */

#define LEAST_DEFOCUS 2.0 /* as a variance */
#define ROUND_FROM 0.4

/* The share of the filter that suits an image with no blur across, and the variance from which all
 * of it does. A short blur is measured too roughly to be undone in full. */
#define LEAST_SHARE 0.3
#define FULL_SHARE_FROM 2.2

#define DAMPING 0.04      /* holds the gain to about 3 */
#define FINE_DAMPING 40.0 /* for each fourth power of the frequency: the finest detail is noise */
#define REACH 2.0         /* in standard deviations */

#define MOST_SLACK 0.6

enum { MOST_RADIUS = 15, SLACK_RADIUS = 3 };

static double assumed(double variance)
{
    return UNDERESTIMATE * fmax(variance - CRISP_VARIANCE, 0);
}

bool fv_is_defocus(FvSoftness softness)
{
    return assumed(softness.across) > fmax(LEAST_DEFOCUS, ROUND_FROM * assumed(softness.along));
}

/* From 0 for no blur across, to 1. */
static double breadth(FvSoftness softness)
{
    return fmin(assumed(softness.across) / FULL_SHARE_FROM, 1);
}

double fv_gentle_share(FvSoftness softness)
{
    return LEAST_SHARE + (1 - LEAST_SHARE) * breadth(softness);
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
    double narrow = assumed(softness.across);
    double wide = narrow + TRUSTED_ELONGATION * (assumed(softness.along) - narrow);
    FvValue blur = fv_exp(p, fv_add(p, fv_scale(p, fv_mul(p, along, along), rate * wide),
                                    fv_scale(p, fv_mul(p, across, across), rate * narrow)));
    FvValue squared = fv_mul_add(p, f.u, f.u, fv_mul(p, f.v, f.v));
    FvValue damping = fv_affine(p, fv_mul(p, squared, squared), FINE_DAMPING, DAMPING);
    FvValue gain = fv_div(p, fv_add(p, blur, damping), fv_mul_add(p, blur, blur, damping));
    return fv_apply_response(&f, fv_floats(x, image), gain);
}

/* A lens spreads light, not levels, so bright parts swell. Squares are near enough to light. Data
 * outside 0..1 is no camera's levels, and is taken as it is. */
static FvImage as_light(FvExec *x, FvImage image, FvImageStats stats)
{
    if (!stats.is_unit)
        return image;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, image);
    for (int c = 0; c < image.channels; c++)
        pixel.at[c] = fv_mul(p, pixel.at[c], pixel.at[c]);
    return fv_map(p, fv_floats(x, image), pixel);
}

static FvValue as_level(FvProgram *p, FvValue light, FvImageStats stats)
{
    return stats.is_unit ? fv_sqrt(p, fv_max(p, light, fv_const(p, 0))) : light;
}

static FvImage lowest(FvExec *x, FvImage image, int radius)
{
    return fv_rank(x, fv_floats(x, image), image, radius, radius, 0, FV_BORDER_NEAREST);
}

static FvImage highest(FvExec *x, FvImage image, int radius)
{
    int last = (2 * radius + 1) * (2 * radius + 1) - 1;
    return fv_rank(x, fv_floats(x, image), image, radius, radius, last, FV_BORDER_NEAREST);
}

static FvValue range_within(FvProgram *p, FvImage gray, int radius)
{
    FvExec *x = fv_program_exec(p);
    return fv_sub(p, fv_sample(p, highest(x, gray, radius), 0),
                  fv_sample(p, lowest(x, gray, radius), 0));
}

/* How far a sample may pass its neighbors, as a blurred line must to get its contrast back. It is a
 * share of the rise around it that no single step makes, and so is 0 by a sharp edge. */
static FvImage slack(FvExec *x, FvImage in, double share)
{
    FvImage dst = fv_floats(x, fv_shape(in.width, in.height, 1, FV_F32));
    FvScope scope = fv_scope(x);
    FvImage gray = fv_finite_image(x, fv_luma_image(x, in));
    FvProgram *p = fv_program(x);
    FvImage steps = highest(x, fv_map_value(p, dst, range_within(p, gray, 1)), SLACK_RADIUS - 1);
    FvValue gradual = fv_sub(p, range_within(p, gray, SLACK_RADIUS), fv_sample(p, steps, 0));
    fv_map_value(p, dst, fv_scale(p, fv_max(p, gradual, fv_const(p, 0)), share));
    fv_scope_end(x, scope);
    return dst;
}

FvImage fv_sharpen_gently(FvExec *x, FvImage in, const FvSurvey *survey)
{
    FvImage dst = fv_floats(x, in);
    int side = fv_is_live(x) ? fv_gentle_side(survey->softness) : 2 * MOST_RADIUS + 1;
    FvImage slacks = slack(x, in, MOST_SLACK * breadth(survey->softness));
    for (int first = 0; first < in.channels; first += FV_CHANNEL_GROUP) {
        FvScope scope = fv_scope(x);
        FvImage image = fv_finite_image(x, fv_channel_group(in, first));
        FvImage light = filtered(x, as_light(x, image, survey->stats), survey->softness, 2 * side);
        FvImage least = lowest(x, image, 1), most = highest(x, image, 1);
        FvProgram *p = fv_program(x);
        FvPixel pixel = fv_load(p, light);
        for (int c = 0; c < image.channels; c++) {
            FvValue low = fv_sample(p, least, c), high = fv_sample(p, most, c);
            FvValue room = fv_sample(p, slacks, 0), level = as_level(p, pixel.at[c], survey->stats);
            FvValue floor = fv_max(p, fv_sub(p, low, room), fv_min(p, low, fv_const(p, 0)));
            FvValue ceiling = fv_add(p, high, room);
            if (survey->stats.is_unit)
                ceiling = fv_min(p, ceiling, fv_const(p, 1));
            pixel.at[c] = fv_min(p, fv_max(p, level, floor), ceiling);
        }
        fv_map(p, fv_channel_group(dst, first), pixel);
        fv_scope_end(x, scope);
    }
    return dst;
}
