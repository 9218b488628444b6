#include "ops/geometry/warped.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/geometry/antialias.h"
#include "ops/geometry/canvas.h"

const char *const fv_warp_filter_names[] = {"linear", "cubic", "nearest", NULL};
static const FvFilter filters[] = {FV_FILTER_LINEAR, FV_FILTER_CUBIC, FV_FILTER_POINT};

/* Sets the warp's filter, border and fill, and gives the image as the warp is to read it. */
static FvImage prepare(FvExec *x, FvImage in, FvWarp *warp, FvWarpStyle style)
{
    static const double zero = 0;
    bool has_background = fv_given(style.background) && in.kind != FV_LABELS;
    if (has_background && fv_given(style.border)) {
        fv_fail_parameter(x->error, FV_BAD_REQUEST, "border",
                          "Give either background or border, not both.");
        return in;
    }
    warp->filter = in.kind == FV_LABELS ? FV_FILTER_POINT : filters[style.filter];
    warp->border = fv_given(style.border) ? (FvBorder)style.border : FV_BORDER_ZERO;

    FvProgram *p = fv_program(x);
    FvList background = has_background ? style.background : (FvList){0};
    if (fv_given(style.border) && in.alpha == FV_NO_ALPHA)
        background = (FvList){&zero, 1};
    FvPixel color = fv_background_pixel(p, background, in);
    FvPixel pixel = fv_premultiply(p, fv_widen(p, fv_load(p, in), color.shape));
    if (pixel.shape.channels != in.channels || pixel.shape.alpha != in.alpha)
        in = fv_map(p, fv_floats(x, pixel.shape), pixel);
    warp->fill = fv_map(p, fv_workspace(x, fv_shape(1, 1, in.channels, FV_F32)),
                        fv_widen(p, fv_premultiply(p, color), in));
    return in;
}

static FvImage shape_of_result(FvImage in, int width, int height)
{
    FvImage shape = fv_resized(in, width, height);
    if (shape.kind == FV_SIGNAL && height > 1)
        shape.kind = FV_IMAGE_2D;
    return shape;
}

FvImage fv_warped(FvExec *x, FvImage in, int width, int height, FvWarp warp, FvWarpStyle style)
{
    in = prepare(x, in, &warp, style);
    return fv_warp(x, fv_moved_result(x, shape_of_result(in, width, height)), in, &warp);
}

FvImage fv_warped_smoothly(FvExec *x, FvImage in, int width, int height, FvWarp warp,
                           FvWarpStyle style)
{
    if (in.kind == FV_LABELS)
        return fv_warped(x, in, width, height, warp, style);
    in = prepare(x, in, &warp, style);
    FvImage out = fv_result(x, shape_of_result(in, width, height));
    FvAntialiasing plan = fv_plan_antialiasing(warp.matrix, in, width, height);
    if (plan.width < in.width || plan.height < in.height)
        in = fv_resize_into(x, fv_floats(x, fv_resized(in, plan.width, plan.height)), in,
                            FV_FILTER_LANCZOS);
    if (plan.fineness == 1)
        return fv_warp(x, out, in, &warp);
    FvImage fine = fv_resized(out, width * plan.fineness, height * plan.fineness);
    return fv_resize_into(x, out, fv_warp(x, fv_workspace(x, fv_retyped(fine, FV_F32)), in, &warp),
                          FV_FILTER_LANCZOS);
}
