/* Steps that apply a function to each color. */
#include "ops/arithmetic/complex.h"

static FvPixel apply(FvProgram *p, FvPixel pixel, FvValue (*formula)(FvProgram *, FvValue))
{
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = formula(p, pixel.at[c]);
    return pixel;
}

#define UNARY(op, on_complex, yield, text, example)                        \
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
        .run_complex = (on_complex),                                       \
    }

UNARY(abs, fv_complex_abs, FV_GIVES_SAME, "Drops the sign, or gives a complex number's magnitude",
      "sobel:direction=x/abs");
UNARY(sqrt, NULL, FV_GIVES_SAME, "Takes the square root; of a negative that is NaN", "sqrt");
UNARY(log, NULL, FV_GIVES_QUANTITY, "Takes the natural logarithm; of 0 that is minus infinity",
      "add:value=1/log");
UNARY(exp, NULL, FV_GIVES_QUANTITY, "Raises e to each color", "exp/normalize");
