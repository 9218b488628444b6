#include "ops/arithmetic/operand.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

static bool load_operand(FvProgram *p, FvImage in, FvList value, FvImage other, FvPixel *operand)
{
    FvExec *x = fv_program_exec(p);
    if (fv_given(value)) {
        if (value.count > FV_MAX_CHANNELS)
            return fv_fail_parameter(x->error, FV_BAD_REQUEST, "value",
                                     "value lists %d numbers. Give one, or one for each color.",
                                     value.count);
        operand->shape = fv_shape(1, 1, value.count, FV_F32);
        for (int c = 0; c < value.count; c++)
            operand->at[c] = fv_const(p, value.values[c]);
        return fv_check_colors(x, in, operand->shape, "value");
    }
    if (!fv_given(other))
        return fv_fail_parameter(x->error, FV_BAD_REQUEST, "value",
                                 "This step needs a second operand. Write value=0.5, or send an "
                                 "image as in curl -F image=@a.png -F other=@b.png.");
    *operand = fv_load(p, fv_colors(other));
    return fv_check_size(x, in, other, "other") && fv_check_colors(x, in, operand->shape, "other");
}

bool fv_pair_operands(FvProgram *p, FvPixel *in, FvPixel *operand, FvList value, FvImage other)
{
    *operand = (FvPixel){0};
    if (!load_operand(p, in->shape, value, other, operand))
        return false;
    *in = fv_widen(p, *in, operand->shape);
    *operand = fv_widen(p, *operand, fv_colors(in->shape));
    return true;
}
