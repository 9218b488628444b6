/* Running sums. They are of the colors, as far as those are opaque, and have no alpha. */
#include "ops/op.h"

typedef enum { ALONG_X, ALONG_Y } Axis;
static const char *const axes[] = {"x", "y", NULL};

typedef struct {
    Axis axis;
} Cumsum;

static const FvParam params[] = {
    FV_CHOICE(Cumsum, axis, ALONG_X, axes, "Along each row, or down each column"),
};

static FvImage run_cumsum(FvExec *x, FvImage in, const void *args)
{
    FvImage colors = fv_colors(in), sums = fv_floats(x, colors);
    return ((const Cumsum *)args)->axis == ALONG_X ? fv_prefix_sum(x, sums, colors)
                                                   : fv_prefix_sum_down(x, sums, colors);
}

static FvImage run_integral(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    FvImage sums = run_cumsum(x, in, &(Cumsum){ALONG_X});
    return in.height > 1 ? fv_prefix_sum_down(x, sums, sums) : sums;
}

const FvOpDef fv_op_cumsum = {
    .name = "cumsum",
    .summary = "Gives the sum of each sample and all before it, added up in double precision",
    FV_PARAMS(Cumsum, params),
    FV_EXAMPLES("cumsum/normalize"),
    .recolors = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .run = run_cumsum,
};

const FvOpDef fv_op_integral = {
    .name = "integral",
    .summary = "Gives the summed-area table: the sum of each pixel and all above and left of it. "
               "Ask for format=npy",
    FV_EXAMPLES("gray/integral/normalize"),
    .recolors = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .run = run_integral,
};
