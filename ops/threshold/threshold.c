#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/range.h"
#include "ops/op.h"
#include "ops/threshold/otsu.h"

typedef struct {
    double level;
} Threshold;

static const FvParam params[] = {
    FV_OPTIONAL_REAL(Threshold, level, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "What lies above it becomes 1; white is 1. Without it, Otsu's level"),
};

static FvPixel pointwise(FvProgram *p, FvPixel in, const void *args)
{
    FvExec *x = fv_program_exec(p);
    double level = ((const Threshold *)args)->level;
    FvPixel gray = fv_gray_pixel(in, fv_luma(p, in));
    fv_check_level(x, in.shape, "level", level);
    if (!fv_given(level)) {
        FvImage stored = fv_visible_colors(p, gray);
        x->description.is_integer &= fv_color_count(in.shape) == 1;
        level = fv_otsu_level(x, stored, fv_color_count(in.shape) == 1 ? in.shape.type : FV_F32);
        gray.at[0] = fv_sample(p, stored, 0);
    }
    fv_report_value(x, "level", FV_FOUND_REAL, level);
    gray.at[0] = fv_greater(p, gray.at[0], fv_const(p, level));
    return gray;
}

const FvOpDef fv_op_threshold = {
    .name = "threshold",
    .summary = "Binarizes the luma at a given level or by Otsu's method, and reports the level",
    FV_PARAMS(Threshold, params),
    FV_EXAMPLES("threshold", "threshold:level=0.5"),
    .recolors = true,
    .gives = FV_GIVES_IMAGE,
    .pointwise = pointwise,
};
