/* Steps that ask whether colors lie within a range. Both ends belong to it, and NaN never does. */
#include "ops/common/range.h"
#include "ops/common/pixel.h"
#include "ops/op.h"

#include <float.h>

typedef struct {
    FvList min, max;
    double value;
} Range;

#define BOUND(name, help) FV_OPTIONAL_LIST(Range, name, -FV_MAX_VALUE, FV_MAX_VALUE, help)

static const FvParam inrange_params[] = {
    BOUND(min, "One number, or one for each color. Without it, any that is finite"),
    BOUND(max, "Likewise"),
};

static const FvParam replace_params[] = {
    BOUND(min, "One number, or one for each color. Without it, any that is finite"),
    BOUND(max, "Likewise"),
    FV_REAL(Range, value, 0, -FV_MAX_VALUE, FV_MAX_VALUE, "What a color outside becomes"),
};

static bool check_bound(FvList list, const char *name, FvImage in, FvError *error)
{
    return list.count <= 1 || list.count == fv_color_count(in) ||
           fv_fail_parameter(error, FV_UNUSABLE, name,
                             "%s lists %d numbers, and the image has %d colors. Give one, or one "
                             "for each color.",
                             name, list.count, fv_color_count(in));
}

static bool check_bounds(FvProgram *p, const Range *a, FvImage in)
{
    FvError *error = fv_program_exec(p)->error;
    for (int c = 0; c < a->min.count; c++)
        if (a->min.values[c] < FV_MAX_VALUE) /* which is meant to leave nothing within */
            fv_check_level(fv_program_exec(p), in, "min", a->min.values[c]);
    return check_bound(a->min, "min", in, error) && check_bound(a->max, "max", in, error);
}

static bool check(const void *args, FvError *error)
{
    const Range *a = args;
    for (int c = 0; c < FV_MAX(a->min.count, a->max.count); c++)
        if (fv_list_value(a->min, c, -INFINITY) > fv_list_value(a->max, c, INFINITY))
            return fv_fail_parameter(error, FV_BAD_REQUEST, "min",
                                     "min is above max, so nothing is within. Swap them.");
    return true;
}

/* The floats next to the bounds turn "at least" into "above", which is false for NaN. */
static FvValue is_within(FvProgram *p, FvValue value, const Range *a, int color)
{
    float under = nextafterf((float)fv_list_value(a->min, color, -FLT_MAX), -INFINITY);
    float over = nextafterf((float)fv_list_value(a->max, color, FLT_MAX), INFINITY);
    /* A back end may take the floats next to 0 for 0. */
    under = fabsf(under) < FLT_MIN ? -FLT_MIN : under;
    over = fabsf(over) < FLT_MIN ? FLT_MIN : over;
    return fv_mul(p, fv_greater(p, value, fv_const(p, under)),
                  fv_greater(p, fv_const(p, over), value));
}

static FvPixel inrange_pixels(FvProgram *p, FvPixel in, const void *args)
{
    if (!check_bounds(p, args, in.shape))
        return in;
    FvValue all = is_within(p, in.at[0], args, 0);
    for (int c = 1; c < fv_color_count(in.shape); c++)
        all = fv_mul(p, all, is_within(p, in.at[c], args, c));
    return fv_gray_pixel(in, all);
}

static FvPixel replace_pixels(FvProgram *p, FvPixel in, const void *args)
{
    const Range *a = args;
    for (int c = 0; check_bounds(p, a, in.shape) && c < fv_color_count(in.shape); c++)
        in.at[c] = fv_select(p, is_within(p, in.at[c], a, c), in.at[c], fv_const(p, a->value));
    return in;
}

const FvOpDef fv_op_inrange = {
    .name = "inrange",
    .summary = "Makes a mask of the pixels whose colors all lie from min to max",
    FV_PARAMS(Range, inrange_params),
    FV_EXAMPLES("inrange:min=0.25,max=0.75"),
    .recolors = true,
    .gives = FV_GIVES_IMAGE,
    .check = check,
    .pointwise = inrange_pixels,
};

const FvOpDef fv_op_replace = {
    .name = "replace",
    .summary = "Replaces each color that is outside min to max, NaN or infinite with one value",
    FV_PARAMS(Range, replace_params),
    FV_EXAMPLES("replace:max=0.75,value=1"),
    .gives = FV_GIVES_SCALED,
    .check = check,
    .pointwise = replace_pixels,
};
