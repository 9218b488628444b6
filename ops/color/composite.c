#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/geometry/canvas.h"

typedef struct {
    FvImage overlay;
    int gravity, x, y;
    double opacity;
} Composite;

static const FvParam params[] = {
    FV_IMAGE(Composite, overlay, FV_SHOWN, "The picture to lay on top; what overhangs is cut off"),
    FV_CHOICE(Composite, gravity, FV_NORTHWEST, fv_gravity_names, "Where it lies"),
    FV_INTEGER(Composite, x, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it right from there"),
    FV_INTEGER(Composite, y, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it down"),
    FV_REAL(Composite, opacity, 1, 0, 1, "A factor for its alpha"),
};

static FvImage part_of(FvImage image, FvRectangle r)
{
    return fv_window(image, r.left, r.top, r.width, r.height);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Composite *a = args;
    FvImage overlay = a->overlay;
    if (!fv_check_colors(x, in, overlay, "overlay"))
        return in;
    FvProgram *p = fv_program(x);
    FvPixel base = fv_widen(p, fv_load(p, in), fv_colors(overlay));
    FvImage out = fv_map(p, fv_result(x, base.shape), base);

    int left = a->x + (int)((in.width - overlay.width) * fv_gravity_x(a->gravity));
    int top = a->y + (int)((in.height - overlay.height) * fv_gravity_y(a->gravity));
    FvRectangle covered = {.left = FV_MAX(left, 0), .top = FV_MAX(top, 0)};
    covered.width = FV_MIN(left + overlay.width, in.width) - covered.left;
    covered.height = FV_MIN(top + overlay.height, in.height) - covered.top;
    if (covered.width <= 0 || covered.height <= 0)
        return out;

    FvImage seen =
        fv_window(overlay, covered.left - left, covered.top - top, covered.width, covered.height);
    FvPixel above = fv_widen(p, fv_load(p, seen), fv_colors(out));
    FvPixel below = fv_widen(p, fv_load(p, part_of(in, covered)), fv_colors(out));
    FvValue cover = fv_scale(p, fv_opacity(p, above), a->opacity);
    fv_map(p, part_of(out, covered), fv_over(p, above, cover, below));
    return out;
}

const FvOpDef fv_op_composite = {
    .name = "composite",
    .summary = "Lays another picture on top, such as a watermark",
    FV_PARAMS(Composite, params),
    FV_EXAMPLES("composite:overlay=image,x=40,y=20,opacity=0.5"),
    .takes = FV_TAKES_PICTURES,
    .run = run,
};
