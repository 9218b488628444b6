#include "ops/common/images.h"
#include "ops/common/stamp.h"
#include "ops/geometry/canvas.h"

typedef struct {
    FvImage overlay;
    int gravity, margin, x, y;
    double scale, opacity;
    bool tile;
} Composite;

static const FvParam params[] = {
    FV_IMAGE(Composite, overlay, FV_SHOWN, "The image to lay on top; what overhangs is cut off"),
    FV_OPTIONAL_REAL(Composite, scale, 0.001, 1,
                     "Resizes it to fit inside this share of the input's width and height"),
    FV_CHOICE(Composite, gravity, FV_NORTHWEST, fv_gravity_names, "Where it lies"),
    FV_PIXELS(Composite, margin, 0, 0, 10000, "Pixels between it and the edges, and between tiles"),
    FV_PIXELS(Composite, x, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it right from there"),
    FV_PIXELS(Composite, y, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it down"),
    FV_REAL(Composite, opacity, 1, 0, 1, "A factor for its alpha"),
    FV_FLAG(Composite, tile, false, "Whether it repeats over the whole image"),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Composite *a = args;
    if (!fv_check_colors(x, in, a->overlay, "overlay"))
        return in;
    if (a->tile && a->margin > 0 && fv_color_count(a->overlay) != 1 &&
        fv_color_count(a->overlay) != 3) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "margin",
                          "Tiles with gaps need a gray or RGB overlay. Leave margin out.");
        return in;
    }
    FvImage overlay =
        fv_given(a->scale) ? fv_stamp_scaled(x, a->overlay, in, a->scale) : a->overlay;
    int left =
        a->x + fv_gravity_offset(fv_gravity_x(a->gravity), in.width - overlay.width, a->margin);
    int top =
        a->y + fv_gravity_offset(fv_gravity_y(a->gravity), in.height - overlay.height, a->margin);
    if (a->tile) {
        overlay = fv_stamp_tiled(x, overlay, in, a->margin, a->margin, left, top);
        left = top = 0;
    }
    return fv_stamp(x, in, overlay, left, top, a->opacity);
}

static double overlay_share(const void *args)
{
    const Composite *a = args;
    return fv_given(a->scale) ? a->scale : 0;
}

const FvOpDef fv_op_composite = {
    .name = "composite",
    .summary = "Lays another image on top, such as a logo or a watermark",
    FV_PARAMS(Composite, params),
    FV_EXAMPLES("composite:overlay=image,scale=0.25,gravity=southeast,margin=8",
                "composite:overlay=image,x=40,y=20,opacity=0.5",
                "composite:overlay=image,scale=0.2,tile=true,margin=12,opacity=0.3"),
    .takes = FV_TAKES_IMAGES,
    .overlay_share = overlay_share,
    .volumes = FV_ON_EACH_PLANE,
    .run = run,
};
