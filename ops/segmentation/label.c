#include "ops/common/components.h"
#include "ops/common/images.h"
#include "ops/common/labels.h"

typedef struct {
    FvConnectivity connectivity;
    bool distinct;
} Label;

static const FvParam params[] = {
    FV_CONNECTIVITY(Label, FV_EIGHT),
    FV_FLAG(Label, distinct, false,
            "The input holds labels, so neighbors of different values stay apart. Labels from a "
            "step or an int32 file always do"),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Label *a = args;
    FvImage sets = a->distinct ? fv_as_labels(x, in, true) : fv_luma_image(x, in);
    return fv_numbered(x, sets, a->connectivity == FV_EIGHT);
}

const FvOpDef fv_op_label = {
    .name = "label",
    .summary = "Numbers the connected components of non-zero pixels in raster order, and reports "
               "their count",
    FV_PARAMS(Label, params),
    FV_EXAMPLES("threshold/label", "threshold/label:connectivity=4"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_IMAGE,
    .volumes = FV_IN_3D,
    .run = run,
};
