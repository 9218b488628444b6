/* Logic on masks, and on the bits of integer samples. */
#include "ops/arithmetic/operand.h"
#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"

/* The integer that white stands for: the file's own with samples=raw, and else the top of `bits`.
 */
static int top_level(FvProgram *p, int bits)
{
    const FvDescription *description = &fv_program_exec(p)->description;
    return description->wants_counts ? description->full_scale : (1 << bits) - 1;
}

/* The level that a sample would be stored as, and back. */
static FvValue to_level(FvProgram *p, FvValue sample, int bits)
{
    return fv_floor(p, fv_affine(p, fv_clamp(p, sample, 0, 1), top_level(p, bits), 0.5));
}

static FvValue from_level(FvProgram *p, FvValue level, int bits)
{
    return fv_div(p, level, fv_const(p, top_level(p, bits)));
}

/* Refuses a quantity that to_level would clamp. */
static void check_levels(FvProgram *p, FvPixel pixel, int bits)
{
    FvExec *x = fv_program_exec(p);
    if (x->description.meaning == FV_INTENSITY)
        return;
    FvScope scope = fv_scope(x);
    FvRange range = fv_visible_range(x, fv_stored(p, pixel));
    fv_scope_end(x, scope);
    if (range.high > 1 && !fv_is_image_range(x, range, 1))
        fv_fail_parameter(x->error, FV_UNUSABLE, "bits",
                          "The samples run from %g to %g, and bits takes 0 to 1 for 0 to %d. Put "
                          "divide:value=%d before this step.",
                          range.low, range.high, top_level(p, bits), top_level(p, bits));
}

typedef struct {
    FvList value;
    FvImage other;
    int bits;
} Logic;

static const FvParam params[] = {
    FV_OPERAND_PARAMS(Logic),
    FV_OPTIONAL_INTEGER(Logic, bits, 1, 16,
                        "Work bit by bit on integers of this depth, such as 8 or 16. value is then "
                        "such an integer, as in value=240"),
};

static bool check(const void *args, FvError *error)
{
    const Logic *a = args;
    for (int i = 0; fv_given(a->bits) && i < a->value.count; i++) {
        double level = a->value.values[i];
        if (level != floor(level) || level < 0 || level >= 1 << a->bits)
            return fv_fail_parameter(error, FV_BAD_REQUEST, "value",
                                     "With bits=%d, value must be whole and 0 to %d, not %g.",
                                     a->bits, (1 << a->bits) - 1, level);
    }
    return true;
}

static FvValue truth(FvProgram *p, FvValue a)
{
    return fv_select(p, a, fv_const(p, 1), fv_const(p, 0));
}

/* Each of the three is so many times a + b, and so many times the bits that the two share. */
static FvPixel combine(FvProgram *p, FvPixel pixel, const Logic *a, int sums, int shared)
{
    if (fv_given(a->bits))
        check_levels(p, pixel, a->bits);
    FvPixel operand;
    if (!fv_pair_operands(p, &pixel, &operand, a->value, a->other))
        return pixel;
    for (int c = 0; c < fv_color_count(pixel.shape); c++) {
        FvValue own = truth(p, pixel.at[c]), other = truth(p, operand.at[c]);
        if (fv_given(a->bits)) {
            own = to_level(p, pixel.at[c], a->bits);
            other = fv_given(a->value) ? operand.at[c] : to_level(p, operand.at[c], a->bits);
        }
        FvValue sum = sums ? fv_add(p, own, other) : fv_const(p, 0);
        FvValue level = fv_mul_add(p, fv_bit_and(p, own, other), fv_const(p, shared), sum);
        pixel.at[c] = fv_given(a->bits) ? from_level(p, level, a->bits) : level;
    }
    if (!fv_given(a->bits))
        fv_describe_image(&fv_program_exec(p)->description);
    return pixel;
}

#define LOGIC(op, sums, shared, text, ...)                                 \
    static FvPixel op##_pixels(FvProgram *p, FvPixel in, const void *args) \
    {                                                                      \
        return combine(p, in, args, sums, shared);                         \
    }                                                                      \
    const FvOpDef fv_op_##op = {                                           \
        .name = #op,                                                       \
        .summary = text "; or with bits, the bitwise " #op,                \
        FV_PARAMS(Logic, params),                                          \
        FV_EXAMPLES(__VA_ARGS__),                                          \
        .scale = FV_WANTS_UNIT,                                            \
        .check = check,                                                    \
        .pointwise = op##_pixels,                                          \
    }

LOGIC(and, 0, 1, "For masks: 1 where both are non-zero, else 0", "threshold/and:other=image",
      "and:value=224,bits=8");
LOGIC(or, 1, -1, "For masks: 1 where either is non-zero, else 0", "threshold/or:value=0");
LOGIC(xor, 1, -2, "For masks: 1 where just one is non-zero, else 0", "threshold/xor:value=1");

typedef struct {
    int left, bits;
} Bitshift;

static const FvParam shift_params[] = {
    FV_REQUIRED_INTEGER(Bitshift, left, -16, 16, "How many places; a negative number shifts right"),
    FV_OPTIONAL_INTEGER(
        Bitshift, bits, 1, 16,
        "The depth of the integers; without it, that of a file of more than 8 bits, and else 8"),
};

static FvPixel shift_pixels(FvProgram *p, FvPixel pixel, const void *args)
{
    const Bitshift *a = args;
    int full_scale = FV_MAX(fv_program_exec(p)->description.full_scale, UINT8_MAX);
    int bits = fv_given(a->bits) ? a->bits : ilogb(full_scale) + 1;
    check_levels(p, pixel, bits);
    FvValue staying = fv_const(p, ((1 << bits) - 1) >> FV_MAX(a->left, 0));
    for (int c = 0; c < fv_color_count(pixel.shape); c++) {
        FvValue level = fv_bit_and(p, to_level(p, pixel.at[c], bits), staying);
        pixel.at[c] = from_level(p, fv_floor(p, fv_scale(p, level, ldexp(1, a->left))), bits);
    }
    return pixel;
}

const FvOpDef fv_op_bitshift = {
    .name = "bitshift",
    .summary = "Shifts the bits of each color as an integer, and drops those that leave; invert "
               "is the bitwise not",
    FV_PARAMS(Bitshift, shift_params),
    FV_EXAMPLES("bitshift:left=2"),
    .scale = FV_WANTS_UNIT,
    .pointwise = shift_pixels,
};
