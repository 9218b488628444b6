#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/op.h"
#include "ops/threshold/otsu.h"

typedef struct {
    double level;
} Threshold;

static const FvParam params[] = {
    FV_OPTIONAL_REAL(Threshold, level, -FV_MAX_VALUE, FV_MAX_VALUE,
                     "What lies above it becomes 1; white is 1. Without it, Otsu's level"),
};

/* The luma in memory, with NaN where the pixel is clear, so that hidden colors have no say. */
static FvImage visible_luma(FvProgram *p, FvPixel in)
{
    if (in.shape.channels == 1)
        return fv_stored(p, in);
    FvValue luma = fv_luma(p, in);
    if (in.shape.alpha != FV_NO_ALPHA)
        luma = fv_select(p, fv_opacity(p, in), luma, fv_const(p, NAN));
    return fv_map_value(p, fv_floats(fv_program_exec(p), fv_channel(in.shape, 0)), luma);
}

static FvPixel pointwise(FvProgram *p, FvPixel in, const void *args)
{
    FvExec *x = fv_program_exec(p);
    double level = ((const Threshold *)args)->level;
    FvValue luma = fv_luma(p, in);
    if (!fv_given(level)) {
        FvImage gray = visible_luma(p, in);
        level = fv_otsu_level(x, gray, fv_color_count(in.shape) == 1 ? in.shape.type : FV_F32);
        luma = fv_sample(p, gray, 0);
    }
    fv_report_value(x, "level", FV_FOUND_REAL, level);
    return fv_gray_pixel(in, fv_greater(p, luma, fv_const(p, level)));
}

const FvOpDef fv_op_threshold = {
    .name = "threshold",
    .summary = "Makes the luma black and white, and reports the level",
    FV_PARAMS(Threshold, params),
    FV_EXAMPLES("threshold", "threshold:level=0.5"),
    .recolors = true,
    .pointwise = pointwise,
};
