/* Steps that combine each color with a number, or with the same sample of another image. */
#include "ops/arithmetic/complex.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"

static const FvParam params[] = {FV_OPERAND_PARAMS(FvOperand)};

static FvValue is_less(FvProgram *p, FvValue a, FvValue b)
{
    return fv_greater(p, b, a);
}

typedef FvValue Formula(FvProgram *p, FvValue color, FvValue operand);

static FvPixel combine(FvProgram *p, FvPixel pixel, const FvOperand *a, Formula *formula)
{
    FvPixel operand;
    if (!fv_pair_operands(p, &pixel, &operand, a->value, a->other))
        return pixel;
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = formula(p, pixel.at[c], operand.at[c]);
    return pixel;
}

static FvPixel compare(FvProgram *p, FvPixel pixel, const FvOperand *a, Formula *formula)
{
    FvExec *x = fv_program_exec(p);
    pixel = combine(p, pixel, a, formula);
    x->description.color = NULL;
    for (int c = 0; c < a->value.count; c++)
        fv_check_level(x, pixel.shape, "value", a->value.values[c]);
    return pixel;
}

/* Counts over counts are a ratio, which whole numbers would flatten. */
static FvPixel divide(FvProgram *p, FvPixel pixel, const FvOperand *a, Formula *formula)
{
    FvDescription *description = &fv_program_exec(p)->description;
    if (!fv_given(a->value) && description->holds_counts)
        fv_describe_quantity(description);
    return combine(p, pixel, a, formula);
}

static FvValue distance(FvProgram *p, FvValue a, FvValue b)
{
    return fv_abs(p, fv_sub(p, a, b));
}

/* In this order, a NaN of the image stays. */
static FvValue lesser(FvProgram *p, FvValue a, FvValue b)
{
    return fv_min(p, b, a);
}

static FvValue greater(FvProgram *p, FvValue a, FvValue b)
{
    return fv_max(p, b, a);
}

#define BINARY(op, apply, formula, on_complex, yield, text, example)       \
    static FvPixel op##_pixels(FvProgram *p, FvPixel in, const void *args) \
    {                                                                      \
        return apply(p, in, args, formula);                                \
    }                                                                      \
    const FvOpDef fv_op_##op = {                                           \
        .name = #op,                                                       \
        .summary = (text),                                                 \
        FV_PARAMS(FvOperand, params),                                      \
        FV_EXAMPLES(example),                                              \
        .gives = (yield),                                                  \
        .pointwise = op##_pixels,                                          \
        .run_complex = (on_complex),                                       \
    }

BINARY(add, combine, fv_add, fv_complex_add, FV_GIVES_SCALED, "Adds a number or an image",
       "add:value=0.1");
BINARY(subtract, combine, fv_sub, fv_complex_subtract, FV_GIVES_SCALED,
       "Subtracts a number or an image", "dilate/subtract:other=image");
BINARY(multiply, combine, fv_mul, fv_complex_multiply, FV_GIVES_SCALED,
       "Multiplies by a number or an image", "multiply:value=1.1:1:0.8");
BINARY(divide, divide, fv_div, fv_complex_divide, FV_GIVES_SCALED,
       "Divides by a number or an image; by 0 that gives infinity or NaN", "divide:value=2");
BINARY(absdiff, combine, distance, NULL, FV_GIVES_SCALED,
       "Gives the distance from a number or an image", "median/absdiff:other=image");
BINARY(min, combine, lesser, NULL, FV_GIVES_SCALED,
       "Takes the lesser of each color and a number or an image", "min:value=0.5");
BINARY(max, combine, greater, NULL, FV_GIVES_SCALED,
       "Takes the greater of each color and a number or an image", "flip/max:other=image");
BINARY(greater, compare, fv_greater, NULL, FV_GIVES_IMAGE,
       "Gives 1 where a color is above a number or an image, else 0",
       "box:radius=4/add:value=0.03/greater:other=image");
BINARY(less, compare, is_less, NULL, FV_GIVES_IMAGE,
       "Gives 1 where a color is below a number or an image, else 0", "less:value=0.5");

/* Too long to share a pass with others, or to take all of a stack's channels in one. */
static FvImage run_atan2(FvExec *x, FvImage in, const void *args)
{
    FvProgram *p = fv_program(x);
    FvPixel angles = combine(p, fv_load(p, in), args, fv_atan2_degrees);
    FvImage out = fv_result(x, angles.shape);
    for (int c = 0; c < out.channels; c++)
        fv_map_value(p, fv_channel(out, c), angles.at[c]);
    return out;
}

const FvOpDef fv_op_atan2 = {
    .name = "atan2",
    .summary = "Gives the angle in degrees, -180 to 180, of the point whose y is the color and "
               "whose x is a number or an image",
    FV_PARAMS(FvOperand, params),
    FV_EXAMPLES("atan2:value=1/divide:value=45"),
    .gives = FV_GIVES_QUANTITY,
    .volumes = FV_IN_3D,
    .run = run_atan2,
};
