#include "ops/common/pixel.h"
#include "ops/op.h"

static FvPixel pointwise(FvProgram *p, FvPixel in, const void *args)
{
    (void)args;
    return fv_gray_pixel(in, fv_luma(p, in));
}

const FvOpDef fv_op_gray = {
    .name = "gray",
    .summary = "Gives the Rec. 709 luma of three colors, or the mean of any other number",
    FV_EXAMPLES("gray"),
    .weighs_colors = true,
    .alpha = FV_WANTS_EITHER,
    .scale = FV_WANTS_ANY_SCALE,
    .pointwise = pointwise,
};
