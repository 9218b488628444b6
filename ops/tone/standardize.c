#include "ops/common/pixel.h"
#include "ops/op.h"

typedef struct {
    FvList mean, std;
} Standardize;

static const FvParam params[] = {
    FV_OPTIONAL_LIST(Standardize, mean, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "One for all colors or one for each, as R:G:B; without it, 0. Three make a "
                     "gray image RGB"),
    FV_OPTIONAL_LIST(Standardize, std, 1e-9, FV_MAX_VALUE,
                     "The standard deviations, likewise; without it, 1"),
};

static bool check(const void *args, FvError *error)
{
    const Standardize *a = args;
    if (!fv_given(a->mean) && !fv_given(a->std))
        return fv_fail_parameter(error, FV_BAD_REQUEST, "mean",
                                 "standardize needs mean or std. ImageNet's are "
                                 "mean=0.485:0.456:0.406,std=0.229:0.224:0.225.");
    return a->mean.count <= 1 || a->std.count <= 1 || a->mean.count == a->std.count ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "std",
                             "mean has %d values and std has %d. Give as many of each, or one for "
                             "all.",
                             a->mean.count, a->std.count);
}

static FvPixel pointwise(FvProgram *p, FvPixel pixel, const void *args)
{
    const Standardize *a = args;
    int count = FV_MAX(a->mean.count, a->std.count);
    if (count == 3 && fv_color_count(pixel.shape) == 1)
        pixel = fv_widen(p, pixel, fv_shape(1, 1, 3, FV_F32));
    int colors = fv_color_count(pixel.shape);
    if (count > 1 && count != colors) {
        fv_fail_parameter(fv_program_exec(p)->error, FV_UNUSABLE,
                          a->mean.count > 1 ? "mean" : "std",
                          "There are %d values, and the image has %d channels beside any alpha. "
                          "Give one for each, or one for all.",
                          count, colors);
        return pixel;
    }
    for (int c = 0; c < colors; c++) {
        FvValue centered = fv_sub(p, pixel.at[c], fv_const(p, fv_list_value(a->mean, c, 0)));
        pixel.at[c] = fv_scale(p, centered, 1 / fv_list_value(a->std, c, 1));
    }
    return pixel;
}

const FvOpDef fv_op_standardize = {
    .name = "standardize",
    .summary = "Subtracts a mean and divides by a standard deviation, as a model's input needs",
    FV_PARAMS(Standardize, params),
    FV_EXAMPLES("standardize:mean=0.485:0.456:0.406,std=0.229:0.224:0.225"),
    .gives = FV_GIVES_QUANTITY,
    .check = check,
    .pointwise = pointwise,
};
