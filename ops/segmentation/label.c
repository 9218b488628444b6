#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/labels.h"

typedef struct {
    FvConnectivity connectivity;
} Label;

static const FvParam params[] = {
    FV_CONNECTIVITY(Label, FV_EIGHT),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Label *a = args;
    return fv_numbered(x, fv_luma_image(x, in), a->connectivity == FV_EIGHT);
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
