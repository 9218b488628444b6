/* Steps made of a window's mean and variance. */
#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"

typedef struct {
    int radius;
    double noise;
    FvBorder border;
} Local;

#define RADIUS FV_INTEGER(Local, radius, 1, 1, 2000, "How far the window reaches, in pixels")

static const FvParam deviation_params[] = {RADIUS, FV_BORDER(Local, border)};

static const FvParam wiener_params[] = {
    RADIUS,
    FV_OPTIONAL_REAL(Local, noise, 0, FV_MAX_VALUE,
                     "The noise's standard deviation. Without it, the root of the windows' mean "
                     "variance in each channel"),
    FV_BORDER(Local, border),
};

typedef struct {
    FvValue mean, variance;
} Window;

/* Of one channel. Squares are taken about its mean, so that a level far from 0 costs no digits. */
static Window window_of(FvProgram *p, FvImage channel, const Local *a)
{
    FvExec *x = fv_program_exec(p);
    FvValue level = fv_sample(p, fv_moment(fv_moments(x, channel), FV_MOMENT_MEAN), 0);
    if (a->border == FV_BORDER_ZERO)
        level = fv_const(p, 0);
    FvValue offset = fv_sub(p, fv_sample(p, channel, 0), level);
    FvImage shape = fv_shape(channel.width, channel.height, 2, FV_F32);
    FvImage powers =
        fv_map(p, fv_floats(x, shape), (FvPixel){.at = {offset, fv_mul(p, offset, offset)}});
    FvPixel means = fv_load(p, fv_box(x, fv_floats(x, shape), powers, a->radius,
                                      fv_radius_y(channel, a->radius), a->border));
    FvValue variance = fv_sub(p, means.at[1], fv_mul(p, means.at[0], means.at[0]));
    return (Window){fv_add(p, means.at[0], level), fv_max(p, fv_const(p, 0), variance)};
}

static FvImage run_deviation(FvExec *x, FvImage in, const void *args)
{
    FvImage luma = fv_luma_image(x, in);
    FvProgram *p = fv_program(x);
    FvValue deviation = fv_sqrt(p, window_of(p, luma, args).variance);
    return fv_map_value(p, fv_result(x, fv_mask_shape(in)), deviation);
}

static FvValue noise_variance(FvProgram *p, Window window, FvImage channel, const Local *a)
{
    FvExec *x = fv_program_exec(p);
    if (fv_given(a->noise))
        return fv_const(p, a->noise * a->noise);
    FvImage variances = fv_map_value(p, fv_floats(x, channel), window.variance);
    return fv_sample(p, fv_moment(fv_moments(x, variances), FV_MOMENT_MEAN), 0);
}

static FvImage run_wiener(FvExec *x, FvImage in, const void *args)
{
    FvImage out = fv_result(x, in);
    for (int c = 0; c < in.channels; c++) {
        FvScope scope = fv_scope(x);
        FvProgram *p = fv_program(x);
        FvImage channel = fv_channel(in, c);
        Window window = window_of(p, channel, args);
        FvValue excess = fv_sub(p, window.variance, noise_variance(p, window, channel, args));
        FvValue kept = fv_select(p, fv_greater(p, excess, fv_const(p, 0)),
                                 fv_div(p, excess, window.variance), fv_const(p, 0));
        fv_map_value(p, fv_channel(out, c),
                     fv_lerp(p, window.mean, fv_sample(p, channel, 0), kept));
        fv_scope_end(x, scope);
    }
    return out;
}

const FvOpDef fv_op_deviation = {
    .name = "deviation",
    .summary = "Gives the standard deviation of the luma around each pixel, which shows texture",
    FV_PARAMS(Local, deviation_params),
    FV_EXAMPLES("deviation:radius=2/multiply:value=4"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_QUANTITY,
    .run = run_deviation,
};

const FvOpDef fv_op_wiener = {
    .name = "wiener",
    .summary = "The local Wiener filter: smooths where a window varies no more than noise does. To "
               "undo a blur, use deconvolve:method=wiener",
    FV_PARAMS(Local, wiener_params),
    FV_EXAMPLES("wiener:radius=2"),
    .alpha = FV_WANTS_PREMULTIPLIED,
    .run = run_wiener,
};
