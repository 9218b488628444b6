/* Steps that look at each sample and the next along x. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

static FvImage run_diff(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    if (in.width < 2) {
        fv_fail(x->error, FV_UNUSABLE,
                "diff needs at least two samples along x, and there is one.");
        return in;
    }
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_load(p, fv_window(in, 0, 0, in.width - 1, in.height));
    FvPixel next = fv_load(p, fv_window(in, 1, 0, in.width - 1, in.height));
    for (int c = 0; c < fv_color_count(in); c++)
        pixel.at[c] = fv_mul(p, fv_sub(p, next.at[c], pixel.at[c]), fv_opacity(p, next));
    return fv_map(p, fv_result(x, pixel.shape), pixel);
}

typedef struct {
    double level;
} Crossings;

static const FvParam crossings_params[] = {
    FV_REAL(Crossings, level, 0, -FV_MAX_VALUE, FV_MAX_VALUE, "A sample is either above it or not"),
};

static FvImage run_crossings(FvExec *x, FvImage in, const void *args)
{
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

const FvOpDef fv_op_diff = {
    .name = "diff",
    .summary = "Gives the rise from each sample to the next along x, so one sample fewer",
    FV_EXAMPLES("diff/abs"),
    .run = run_diff,
};

const FvOpDef fv_op_crossings = {
    .name = "crossings",
    .summary = "Reports the count of places along x where the luma crosses a level",
    FV_PARAMS(Crossings, crossings_params),
    FV_EXAMPLES("crossings:level=0.5"),
    .measures = true,
    .alpha = FV_WANTS_EITHER,
    .run = run_crossings,
};
