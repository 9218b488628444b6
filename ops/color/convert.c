#include "ops/op.h"

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    (void)x;
    (void)args;
    return in;
}

const FvOpDef fv_op_convert = {
    .name = "convert",
    .summary = "Changes nothing, so that only the format or the depth does",
    FV_EXAMPLES("convert"),
    .alpha = FV_WANTS_EITHER,
    .takes = FV_TAKES_ANYTHING,
    .scale = FV_WANTS_ANY_SCALE,
    .volumes = FV_IN_3D,
    .run = run,
};
