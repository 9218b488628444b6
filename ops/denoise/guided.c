/* The guided filter of He, Sun and Tang, with each channel as its own guide. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

typedef struct {
    int radius;
    double range;
    FvBorder border;
} Guided;

static const FvParam params[] = {
    FV_INTEGER(Guided, radius, 4, 0, 2000, "How far the window reaches, in pixels"),
    FV_LEVEL_REAL(
        Guided, range, 0.1, 0.001, FV_MAX_VALUE,
        "A window that varies by much less than this is smoothed, and by much more is kept"),
    FV_BORDER(Guided, border),
};

static void average(FvExec *x, FvImage dst, FvImage src, const Guided *a)
{
    fv_box(x, dst, src, a->radius, fv_radius_y(src, a->radius), a->border);
}

/* `pair` and `means` are scratch of two channels. */
static void filter_channel(FvExec *x, FvImage dst, FvImage src, FvImage pair, FvImage means,
                           const Guided *a)
{
    FvProgram *p = fv_program(x);
    FvValue sample = fv_sample(p, src, 0);
    average(x, means, fv_map(p, pair, (FvPixel){.at = {sample, fv_mul(p, sample, sample)}}), a);

    FvValue first = fv_sample(p, means, 0), second = fv_sample(p, means, 1);
    FvValue variance = fv_max(p, fv_const(p, 0), fv_sub(p, second, fv_mul(p, first, first)));
    FvValue slope = fv_div(p, variance, fv_add(p, variance, fv_const(p, a->range * a->range)));
    FvValue offset = fv_mul(p, first, fv_affine(p, slope, -1, 1));
    average(x, means, fv_map(p, pair, (FvPixel){.at = {slope, offset}}), a);

    fv_map_value(p, dst, fv_mul_add(p, first, sample, second)); /* now the means of those two */
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    FvImage out = fv_result(x, in), shape = in;
    shape.channels = 2;
    FvImage pair = fv_floats(x, shape), means = fv_floats(x, shape);
    for (int c = 0; c < in.channels; c++)
        filter_channel(x, fv_channel(out, c), fv_channel(in, c), pair, means, args);
    return out;
}

const FvOpDef fv_op_guided = {
    .name = "guided",
    .summary = "Smooths and keeps edges with He's guided filter, at the same cost for any radius",
    FV_PARAMS(Guided, params),
    FV_EXAMPLES("guided:radius=6,range=0.08"),
    .needs_white = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .scale = FV_WANTS_UNIT,
    .run = run,
};
