/* Steps that apply a function to each color. */
#include "ops/op.h"

static FvPixel apply(FvProgram *p, FvPixel pixel, FvValue (*formula)(FvProgram *, FvValue))
{
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = formula(p, pixel.at[c]);
    return pixel;
}

#define UNARY(op, yield, text, example)                                    \
    static FvPixel op##_pixels(FvProgram *p, FvPixel in, const void *args) \
    {                                                                      \
        (void)args;                                                        \
        return apply(p, in, fv_##op);                                      \
    }                                                                      \
    const FvOpDef fv_op_##op = {                                           \
        .name = #op,                                                       \
        .summary = (text),                                                 \
        FV_EXAMPLES(example),                                              \
        .gives = (yield),                                                  \
        .pointwise = op##_pixels,                                          \
    }

UNARY(abs, FV_GIVES_SAME, "Drops the sign", "sobel:direction=x/abs");
UNARY(sqrt, FV_GIVES_SAME, "Takes the square root; of a negative that is NaN", "sqrt");
UNARY(log, FV_GIVES_QUANTITY, "Takes the natural logarithm; of 0 that is minus infinity",
      "add:value=1/log");
UNARY(exp, FV_GIVES_QUANTITY, "Raises e to each color", "exp/normalize");
