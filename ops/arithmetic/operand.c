#include "ops/arithmetic/operand.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

bool fv_check_operand(FvExec *x, FvImage in, FvList value, FvImage other)
{
    if (value.count > FV_MAX_CHANNELS)
        return fv_fail_parameter(x->error, FV_BAD_REQUEST, "value",
                                 "value lists %d numbers. Give one, or one for each color.",
                                 value.count);
    if (fv_given(value))
        return fv_check_colors(x, in, fv_shape(1, 1, value.count, FV_F32), "value");
    if (!fv_given(other))
        return fv_fail_parameter(x->error, FV_BAD_REQUEST, "value",
                                 "This step needs a second operand. Write value=0.5, or send an "
                                 "image as in curl -F image=@a.png -F other=@b.png.");
    return fv_check_size(x, in, other, "other") &&
           fv_check_colors(x, in, fv_colors(other), "other");
}

static FvPixel constant_pixel(FvProgram *p, FvList value)
{
    FvPixel pixel = {.shape = fv_shape(1, 1, value.count, FV_F32)};
    for (int c = 0; c < value.count; c++)
        pixel.at[c] = fv_const(p, value.values[c]);
    return pixel;
}

bool fv_pair_operands(FvProgram *p, FvPixel *in, FvPixel *operand, FvList value, FvImage other)
{
    *operand = (FvPixel){0};
    if (!fv_check_operand(fv_program_exec(p), in->shape, value, other))
        return false;
    *operand = fv_given(value) ? constant_pixel(p, value) : fv_load(p, fv_colors(other));
    *in = fv_widen(p, *in, operand->shape);
    *operand = fv_widen(p, *operand, fv_colors(in->shape));
    return true;
}
