/* Tone steps that are a formula of each pixel. */
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/op.h"

typedef struct {
    double brightness, contrast, saturation;
} Adjust;

static const FvParam adjust_params[] = {
    FV_REAL(Adjust, brightness, 0, -1, 1, "Added to each color, last"),
    FV_REAL(Adjust, contrast, 1, 0, 100, "A factor for the distance from the middle gray, 0.5"),
    FV_REAL(Adjust, saturation, 1, 0, 100, "A factor for each color's distance from the luma"),
};

static FvPixel adjust(FvProgram *p, FvPixel pixel, const void *args)
{
    const Adjust *a = args;
    FvValue luma = fv_luma(p, pixel);
    double offset = 0.5 * (1 - a->contrast) + a->brightness;
    for (int c = 0; c < fv_color_count(pixel.shape); c++) {
        if (a->saturation != 1)
            pixel.at[c] = fv_lerp(p, luma, pixel.at[c], fv_const(p, a->saturation));
        pixel.at[c] = fv_affine(p, pixel.at[c], a->contrast, offset);
    }
    return pixel;
}

typedef struct {
    double value;
} Gamma;

static const FvParam gamma_params[] = {
    FV_REQUIRED_REAL(Gamma, value, 0.01, 100, "The power: under 1 lightens, and over 1 darkens"),
};

static FvPixel raise_to_power(FvProgram *p, FvPixel pixel, const void *args)
{
    FvValue power = fv_const(p, ((const Gamma *)args)->value), zero = fv_const(p, 0);
    for (int c = 0; c < fv_color_count(pixel.shape); c++) {
        FvValue size = fv_pow(p, fv_abs(p, pixel.at[c]), power);
        pixel.at[c] = fv_select(p, fv_greater(p, zero, pixel.at[c]), fv_sub(p, zero, size), size);
    }
    return pixel;
}

typedef struct {
    double min, max;
} Clamp;

static const FvParam clamp_params[] = {
    FV_REAL(Clamp, min, 0, -FV_MAX_VALUE, FV_MAX_VALUE, "The least that a color can be"),
    FV_LEVEL_REAL(Clamp, max, 1, -FV_MAX_VALUE, FV_MAX_VALUE, "The most"),
};

static bool check_clamp(const void *args, FvError *error)
{
    const Clamp *a = args;
    return fv_check_order("min", a->min, "max", a->max, error);
}

static FvPixel clamp(FvProgram *p, FvPixel pixel, const void *args)
{
    const Clamp *a = args;
    FvExec *x = fv_program_exec(p);
    fv_check_level(x, pixel.shape, "min", a->min);
    if (a->min >= 0 && a->max == fv_white(&x->description))
        x->description.meaning = FV_INTENSITY;
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = fv_clamp(p, pixel.at[c], a->min, a->max);
    return pixel;
}

const FvOpDef fv_op_adjust = {
    .name = "adjust",
    .summary = "Changes brightness, contrast and saturation",
    FV_PARAMS(Adjust, adjust_params),
    FV_EXAMPLES("adjust:brightness=0.05,contrast=1.2,saturation=1.4"),
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_SCALED,
    .pointwise = adjust,
};

const FvOpDef fv_op_gamma = {
    .name = "gamma",
    .summary = "Raises each color to a power; a negative one keeps its sign",
    FV_PARAMS(Gamma, gamma_params),
    FV_EXAMPLES("gamma:value=0.6"),
    .scale = FV_WANTS_UNIT,
    .gives = FV_GIVES_SCALED,
    .pointwise = raise_to_power,
};

const FvOpDef fv_op_clamp = {
    .name = "clamp",
    .summary = "Limits each color to a range",
    FV_PARAMS(Clamp, clamp_params),
    FV_EXAMPLES("clamp:min=0.2,max=0.8"),
    .clamps = true,
    .gives = FV_GIVES_SCALED,
    .check = check_clamp,
    .pointwise = clamp,
};
