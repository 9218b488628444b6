#include "ops/op.h"

static FvPixel pointwise(FvProgram *p, FvPixel pixel, const void *args)
{
    (void)args;
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] =
            fv_sub(p, fv_const(p, fv_white(&fv_program_exec(p)->description)), pixel.at[c]);
    return pixel;
}

const FvOpDef fv_op_invert = {
    .name = "invert",
    .summary = "Gives the negative: white less each color",
    FV_EXAMPLES("invert"),
    .pointwise = pointwise,
};
