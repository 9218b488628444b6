/* Running sums. They are of the colors, as far as those are opaque, and have no alpha. */
#include "ops/op.h"
#include "ops/signal/axis.h"

typedef struct {
    int axis;
} Cumsum;

static const FvParam params[] = {FV_AXIS(Cumsum)};

static FvImage run_cumsum(FvExec *x, FvImage in, const void *args)
{
    FvImage colors = fv_colors(in), sums = fv_floats(x, colors);
    bool is_down = fv_runs_down(x, in, ((const Cumsum *)args)->axis);
    return is_down ? fv_prefix_sum_down(x, sums, colors) : fv_prefix_sum(x, sums, colors);
}

static FvImage run_integral(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    FvImage sums = run_cumsum(x, in, &(Cumsum){FV_ALONG_X});
    return in.height > 1 ? fv_prefix_sum_down(x, sums, sums) : sums;
}

const FvOpDef fv_op_cumsum = {
    .name = "cumsum",
    .summary = "Gives the sum of each sample and all before it, added up in double precision",
    FV_PARAMS(Cumsum, params),
    FV_EXAMPLES("cumsum/normalize"),
    .recolors = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .gives = FV_GIVES_QUANTITY,
    .run = run_cumsum,
};

const FvOpDef fv_op_integral = {
    .name = "integral",
    .summary = "Gives the integral image, or summed-area table: the sum of each pixel and all "
               "above and left of it",
    FV_EXAMPLES("gray/integral/normalize"),
    .recolors = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .gives = FV_GIVES_QUANTITY,
    .run = run_integral,
};
