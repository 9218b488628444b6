/* Steps that combine each color with a number, or with the same sample of another image. */
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

typedef struct {
    FvList value;
    FvImage other;
} Operand;

static const FvParam params[] = {
    FV_OPTIONAL_LIST(Operand, value, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "One number, or one for each color; white is 1"),
    FV_OPTIONAL_IMAGE(Operand, other,
                      "In place of value: an image of the same size, whose alpha plays no part"),
};

static bool load_operand(FvProgram *p, FvImage in, const Operand *a, FvPixel *operand)
{
    FvExec *x = fv_program_exec(p);
    if (fv_given(a->value)) {
        if (a->value.count > FV_MAX_CHANNELS)
            return fv_fail_parameter(x->error, FV_BAD_REQUEST, "value",
                                     "value lists %d numbers. Give one, or one for each color.",
                                     a->value.count);
        operand->shape = fv_shape(1, 1, a->value.count, FV_F32);
        for (int c = 0; c < a->value.count; c++)
            operand->at[c] = fv_const(p, a->value.values[c]);
        return fv_check_colors(x, in, operand->shape, "value");
    }
    if (!fv_given(a->other))
        return fv_fail_parameter(x->error, FV_BAD_REQUEST, "value",
                                 "This step needs a second operand. Write value=0.5, or send an "
                                 "image as in curl -F image=@a.png -F other=@b.png.");
    *operand = fv_load(p, fv_colors(a->other));
    return fv_check_size(x, in, a->other, "other") &&
           fv_check_colors(x, in, operand->shape, "other");
}

static FvPixel combine(FvProgram *p, FvPixel pixel, const Operand *a,
                       FvValue (*formula)(FvProgram *, FvValue, FvValue))
{
    FvPixel operand = {0};
    if (!load_operand(p, pixel.shape, a, &operand))
        return pixel;
    pixel = fv_widen_input(p, pixel, operand.shape);
    operand = fv_widen(p, operand, fv_colors(pixel.shape));
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = formula(p, pixel.at[c], operand.at[c]);
    return pixel;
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

static FvValue truth(FvProgram *p, FvValue a)
{
    return fv_select(p, a, fv_const(p, 1), fv_const(p, 0));
}

static FvValue both(FvProgram *p, FvValue a, FvValue b)
{
    return fv_select(p, a, truth(p, b), fv_const(p, 0));
}

static FvValue either(FvProgram *p, FvValue a, FvValue b)
{
    return fv_select(p, a, fv_const(p, 1), truth(p, b));
}

static FvValue just_one(FvProgram *p, FvValue a, FvValue b)
{
    return distance(p, truth(p, a), truth(p, b));
}

#define BINARY(op, formula, text, example)                                 \
    static FvPixel op##_pixels(FvProgram *p, FvPixel in, const void *args) \
    {                                                                      \
        return combine(p, in, args, formula);                              \
    }                                                                      \
    const FvOpDef fv_op_##op = {                                           \
        .name = #op,                                                       \
        .summary = (text),                                                 \
        FV_PARAMS(Operand, params),                                        \
        FV_EXAMPLES(example),                                              \
        .pointwise = op##_pixels,                                          \
    }

BINARY(add, fv_add, "Adds a number or an image", "add:value=0.1");
BINARY(subtract, fv_sub, "Subtracts a number or an image", "dilate/subtract:other=image");
BINARY(multiply, fv_mul, "Multiplies by a number or an image", "multiply:value=1.1:1:0.8");
BINARY(divide, fv_div, "Divides by a number or an image; by 0 that gives infinity or NaN",
       "divide:value=2");
BINARY(absdiff, distance, "Gives the distance from a number or an image",
       "median/absdiff:other=image");
BINARY(min, lesser, "Takes the lesser of each color and a number or an image", "min:value=0.5");
BINARY(max, greater, "Takes the greater of each color and a number or an image",
       "flip/max:other=image");
BINARY(and, both, "For masks: 1 where both are non-zero, else 0", "threshold/and:other=image");
BINARY(or, either, "For masks: 1 where either is non-zero, else 0", "threshold/or:value=0");
BINARY(xor, just_one, "For masks: 1 where just one is non-zero, else 0", "threshold/xor:value=1");
