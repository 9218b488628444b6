/* Steps that look at each sample and the next along an axis. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/op.h"
#include "ops/signal/axis.h"

typedef struct {
    int axis;
} Diff;

static const FvParam diff_params[] = {FV_AXIS(Diff)};

static FvImage subtract_along_x(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    if (in.width < 2) {
        fv_fail(x->error, FV_UNUSABLE,
                "diff needs at least two samples along its axis, and there is one.");
        return in;
    }
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, fv_window(in, 0, 0, in.width - 1, in.height));
    FvPixel next = fv_load(p, fv_window(in, 1, 0, in.width - 1, in.height));
    for (int c = 0; c < fv_color_count(in); c++)
        pixel.at[c] = fv_mul(p, fv_sub(p, next.at[c], pixel.at[c]), fv_opacity(p, next));
    return fv_map(p, fv_result(x, pixel.shape), pixel);
}

static FvImage run_diff(FvExec *x, FvImage in, const void *args)
{
    return fv_along_axis(x, in, ((const Diff *)args)->axis, args, subtract_along_x);
}

typedef struct {
    double level;
    int axis;
} Crossings;

static const FvParam crossings_params[] = {
    FV_REAL(Crossings, level, 0, -FV_MAX_VALUE, FV_MAX_VALUE, "A sample is either above it or not"),
    FV_AXIS(Crossings),
};

static FvImage count_along_x(FvExec *x, FvImage in, const void *args)
{
    fv_check_level(x, in, "level", ((const Crossings *)args)->level);
    FvImage luma = fv_luma_image(x, in);
    FvProgram *p = fv_program(x);
    FvValue level = fv_const(p, ((const Crossings *)args)->level);
    FvValue here = fv_greater(p, fv_sample(p, luma, 0), level);
    FvValue next = fv_greater(p, fv_neighbor(p, luma, 0, 1, 0, FV_BORDER_NEAREST), level);
    FvImage marks =
        fv_map_value(p, fv_new(x, fv_retyped(luma, FV_U8)), fv_abs(p, fv_sub(p, here, next)));
    fv_report(x, "count", FV_FOUND_INTEGER, FV_FOUND_SCALAR,
              fv_moment(fv_moments(x, marks), FV_MOMENT_SUM));
    return in;
}

static FvImage run_crossings(FvExec *x, FvImage in, const void *args)
{
    return fv_along_axis(x, in, ((const Crossings *)args)->axis, args, count_along_x);
}

const FvOpDef fv_op_diff = {
    .name = "diff",
    .summary = "Gives the rise from each sample to the next, so one sample fewer",
    FV_PARAMS(Diff, diff_params),
    FV_EXAMPLES("diff/abs"),
    .gives = FV_GIVES_QUANTITY,
    .run = run_diff,
};

const FvOpDef fv_op_crossings = {
    .name = "crossings",
    .summary = "Reports how often the luma crosses a level along an axis, such as a signal's zero "
               "crossings",
    FV_PARAMS(Crossings, crossings_params),
    FV_EXAMPLES("crossings:level=0.5"),
    .measures = true,
    .alpha = FV_WANTS_EITHER,
    .run = run_crossings,
};
