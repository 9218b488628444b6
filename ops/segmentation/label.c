#include "ops/common/components.h"
#include "ops/common/images.h"

typedef struct {
    FvConnectivity connectivity;
} Label;

static const FvParam params[] = {
    FV_CONNECTIVITY(Label, FV_EIGHT),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Label *a = args;
    FvImage shape = fv_shape(in.width, in.height, 1, FV_I32);
    shape.kind = FV_LABELS;
    FvImage count = fv_workspace(x, fv_shape(1, 1, 1, FV_F64));
    FvImage labels =
        fv_label(x, fv_new(x, shape), count, fv_luma_image(x, in), a->connectivity == FV_EIGHT);
    fv_report(x, "count", FV_FOUND_INTEGER, FV_FOUND_SCALAR, count);
    return labels;
}

const FvOpDef fv_op_label = {
    .name = "label",
    .summary = "Numbers the connected sets of non-zero pixels in raster order, and reports their "
               "count",
    FV_PARAMS(Label, params),
    FV_EXAMPLES("threshold/label", "threshold/label:connectivity=4"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .run = run,
};
