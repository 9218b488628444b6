#include "ops/imgproxy/layout.h"

/* One that is too long stays so, and is refused when its image is made. */
static int side_of(double length)
{
    return (int)FV_CLAMP(round(length), 1, FV_MAX_SIDE + 1.0);
}

double fv_imgproxy_offset(const FvGravity *gravity, int axis, double outer, double dpr)
{
    double offset = gravity->offset[axis];
    return rint(offset * (fabs(offset) < 1 ? outer : dpr));
}

double fv_imgproxy_position(const FvGravity *gravity, int axis, double outer, double inner,
                            double dpr, double overhang)
{
    double room = outer - inner, position;
    if (gravity->type == FV_FOCUS_POINT) {
        position = rint(gravity->offset[axis] * outer) - floor(inner / 2);
    } else {
        int type = gravity->type < FV_GRAVITIES ? gravity->type : FV_CENTER;
        double share = axis ? fv_gravity_y(type) : fv_gravity_x(type);
        double offset = fv_imgproxy_offset(gravity, axis, outer, dpr);
        position = ceil(room * share) + (share == 1 ? -offset : offset);
    }
    return FV_CLAMP(position, -overhang, room + overhang);
}

static void multiply(double pair[2], double factor)
{
    pair[0] *= factor;
    pair[1] *= factor;
}

/* By the resizing type and the size alone. */
static void choose_scale(const FvSizing *sizing, const int input[2], double scale[2])
{
    double wanted[2];
    for (int i = 0; i < 2; i++) {
        wanted[i] = sizing->size[i] > 0 ? sizing->size[i] : input[i];
        scale[i] = wanted[i] / input[i];
    }
    if (sizing->type == FV_RESIZE_FORCE)
        return;
    bool is_turned = (input[0] >= input[1]) != (wanted[0] >= wanted[1]);
    bool fits = sizing->type == FV_RESIZE_FIT || (sizing->type == FV_RESIZE_AUTO && is_turned);
    double common = fits ? fmin(scale[0], scale[1]) : fmax(scale[0], scale[1]);
    if (sizing->size[0] == 0 || sizing->size[1] == 0)
        common = scale[sizing->size[0] == 0];
    scale[0] = scale[1] = common;
}

/* Returns the dpr that holds. */
static double limit_scale(const FvSizing *sizing, const int input[2], double scale[2])
{
    double dpr = sizing->dpr;
    for (int i = 0; i < 2; i++)
        scale[i] *= sizing->zoom[i];
    if (!sizing->enlarge) {
        /* What is refused here makes up for a dpr below 1, unless the canvas shrinks by that. */
        double excess = fmax(fmax(scale[0], scale[1]), 1);
        multiply(scale, 1 / excess);
        dpr = fmin(sizing->extend.is_on ? dpr : dpr * excess, 1 / fmax(scale[0], scale[1]));
    }
    for (int i = 0; i < 2; i++)
        multiply(scale, fmax(sizing->min_size[i] / (input[i] * scale[i]), 1));
    multiply(scale, dpr);
    return dpr;
}

static void grow_canvas(FvImgproxyLayout *layout, const FvExtension *extension,
                        const double size[2])
{
    for (int i = 0; extension->is_on && i < 2; i++) {
        int grown = FV_MAX(side_of(size[i]), layout->canvas[i]);
        layout->offset[i] += (int)fv_imgproxy_position(&extension->gravity, i, grown,
                                                       layout->canvas[i], layout->dpr, 0);
        layout->canvas[i] = grown;
    }
}

static void lay_out_canvas(FvImgproxyLayout *layout, const FvSizing *sizing, const double target[2])
{
    grow_canvas(layout, &sizing->extend, target);
    if (target[0] > 0 && target[1] > 0) {
        double in_proportion[2] = {target[0], target[1]};
        multiply(in_proportion, fmax(layout->kept[0] / target[0], layout->kept[1] / target[1]));
        grow_canvas(layout, &sizing->extend_aspect_ratio, in_proportion);
    }
    for (int i = 0; i < 2; i++) {
        double before = fmin(rint(sizing->pad_before[i] * layout->dpr), FV_MAX_SIDE);
        layout->offset[i] += (int)before;
        layout->canvas[i] =
            side_of(before + layout->canvas[i] + rint(sizing->pad_after[i] * layout->dpr));
    }
}

FvImgproxyLayout fv_imgproxy_layout(const FvSizing *sizing, int width, int height)
{
    FvImgproxyLayout layout = {.cropped = {width, height}};
    for (int i = 0; i < 2; i++) {
        double crop = sizing->crop[i], all = layout.cropped[i];
        if (crop > 0)
            layout.cropped[i] = side_of(crop < 1 ? crop * all : fmin(floor(crop), all));
    }
    double scale[2], target[2];
    choose_scale(sizing, layout.cropped, scale);
    layout.dpr = limit_scale(sizing, layout.cropped, scale);
    for (int i = 0; i < 2; i++) {
        layout.scaled[i] = fmax(round(layout.cropped[i] * scale[i]), 1);
        target[i] = round(sizing->size[i] * layout.dpr * sizing->zoom[i]);
    }
    double window[2] = {target[0], target[1]};
    if (sizing->type == FV_RESIZE_FILL_DOWN && !sizing->enlarge && target[0] > 0 && target[1] > 0)
        multiply(window, fmin(fmin(layout.scaled[0] / target[0], layout.scaled[1] / target[1]), 1));
    for (int i = 0; i < 2; i++)
        layout.kept[i] = layout.canvas[i] =
            side_of(window[i] > 0 ? fmin(window[i], layout.scaled[i]) : layout.scaled[i]);
    lay_out_canvas(&layout, sizing, target);
    return layout;
}
