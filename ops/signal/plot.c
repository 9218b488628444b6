#include "ops/chart/chart.h"
#include "ops/op.h"
#include "ops/signal/axis.h"

typedef struct {
    int width, height, row;
    double rate;
} Plot;

static const FvParam params[] = {
    FV_INTEGER(Plot, width, FV_CHART_WIDTH, 240, 4096, "Of the whole chart, in pixels"),
    FV_INTEGER(Plot, height, FV_CHART_HEIGHT, 120, 4096, "Likewise"),
    FV_OPTIONAL_REAL(
        Plot, rate, 1e-9, 1e15,
        "Samples a second, for axes in seconds and hertz; without it, the signal's own"),
    FV_OPTIONAL_INTEGER(Plot, row, 0, FV_MAX_SIDE,
                        "Which row of an image to draw; without it, the middle one"),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Plot *a = args;
    if (!fv_given(a->row))
        in = fv_as_signal(x, in);
    int row = fv_given(a->row) ? a->row : in.height / 2;
    if (in.kind == FV_SPECTRUM)
        fv_fail(x->error, FV_UNUSABLE,
                "plot cannot draw an image's spectrum. Ask for format=png without it.");
    else if (row >= in.height)
        fv_fail_parameter(x->error, FV_UNUSABLE, "row", "row is %d, and the last one is %d.", row,
                          in.height - 1);
    if (fv_failed(x->error))
        return in;
    if (in.kind != FV_SPECTROGRAM || fv_given(a->row)) {
        in = fv_window(in, 0, row, in.width, 1);
        in.kind = FV_SIGNAL;
    }
    fv_describe_no_scale(&x->description);
    return fv_chart(x, in, (FvChart){a->width, a->height, fv_given(a->rate) ? a->rate : 0});
}

const FvOpDef fv_op_plot = {
    .name = "plot",
    .summary = "Draws a signal, its spectrum, a spectrogram or one row of an image as a chart with "
               "axes, as format=png does at the default size",
    FV_PARAMS(Plot, params),
    FV_EXAMPLES("plot:width=480,height=240"),
    .draws = true,
    .recolors = true,
    .alpha = FV_WANTS_PREMULTIPLIED,
    .takes = FV_TAKES_ANYTHING,
    .gives = FV_GIVES_IMAGE,
    .run = run,
};
