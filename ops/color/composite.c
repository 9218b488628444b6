#include "ops/common/images.h"
#include "ops/common/pixel.h"
#include "ops/common/stamp.h"
#include "ops/geometry/canvas.h"

typedef struct {
    FvImage overlay;
    int gravity, margin, x, y;
    double scale, opacity;
    bool tile;
} Composite;

static const FvParam params[] = {
    FV_IMAGE(Composite, overlay, FV_SHOWN, "The picture to lay on top; what overhangs is cut off"),
    FV_OPTIONAL_REAL(Composite, scale, 0.001, 1,
                     "Resizes it to fit inside this share of the input's width and height"),
    FV_CHOICE(Composite, gravity, FV_NORTHWEST, fv_gravity_names, "Where it lies"),
    FV_PIXELS(Composite, margin, 0, 0, 10000, "Pixels between it and the edges, and between tiles"),
    FV_PIXELS(Composite, x, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it right from there"),
    FV_PIXELS(Composite, y, 0, -FV_MAX_SIDE, FV_MAX_SIDE, "Pixels to move it down"),
    FV_REAL(Composite, opacity, 1, 0, 1, "A factor for its alpha"),
    FV_FLAG(Composite, tile, false, "Whether it repeats over the whole image"),
};

/* Fitted inside a share of `in`. */
static FvImage scaled(FvExec *x, FvImage overlay, FvImage in, double share)
{
    double factor =
        share * fmin((double)in.width / overlay.width, (double)in.height / overlay.height);
    int width = (int)fmax(round(overlay.width * factor), 1);
    int height = (int)fmax(round(overlay.height * factor), 1);
    if (width == overlay.width && height == overlay.height)
        return overlay;
    overlay = fv_premultiplied(x, overlay);
    FvImage out = fv_resample(x, fv_floats(x, fv_resized(overlay, width, height)), overlay,
                              (FvSampling){0, (double)overlay.width / width, FV_FILTER_LANCZOS},
                              (FvSampling){0, (double)overlay.height / height, FV_FILTER_LANCZOS});
    if (out.alpha == FV_NO_ALPHA)
        return out;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_unpremultiply(p, fv_load(p, out));
    pixel.at[out.channels - 1] = fv_clamp(p, pixel.at[out.channels - 1], 0, 1); /* Lanczos rings */
    return fv_map(p, fv_floats(x, pixel.shape), pixel);
}

/* Copies of `overlay` with clear gaps, over all of `in`. One has its top left at (left, top). */
static FvImage tiled(FvExec *x, FvImage overlay, FvImage in, int gap, int left, int top)
{
    FvProgram *p = fv_program(x);
    FvImage with_alpha = {.channels = 2, .alpha = FV_STRAIGHT};
    FvPixel pixel = fv_load(p, overlay);
    pixel = gap > 0 ? fv_widen(p, pixel, with_alpha) : pixel;
    FvImage tile = fv_map(p, fv_floats(x, pixel.shape), pixel);
    if (gap > 0) {
        FvImage spaced = fv_new(x, fv_resized(tile, tile.width + gap, tile.height + gap));
        tile = fv_extend(x, spaced, tile, 0, 0, FV_BORDER_ZERO);
    }
    return fv_extend(x, fv_new(x, fv_resized(tile, in.width, in.height)), tile, left % tile.width,
                     top % tile.height, FV_BORDER_WRAP);
}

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
    FvImage overlay = fv_given(a->scale) ? scaled(x, a->overlay, in, a->scale) : a->overlay;
    int left =
        a->x + fv_gravity_offset(fv_gravity_x(a->gravity), in.width - overlay.width, a->margin);
    int top =
        a->y + fv_gravity_offset(fv_gravity_y(a->gravity), in.height - overlay.height, a->margin);
    if (a->tile) {
        overlay = tiled(x, overlay, in, a->margin, left, top);
        left = top = 0;
    }
    FvProgram *p = fv_program(x);
    FvPixel base = fv_widen(p, fv_load(p, in), fv_colors(overlay));
    FvImage out = fv_map(p, fv_result(x, base.shape), base);
    fv_stamp(p, out, in, overlay, left, top, a->opacity);
    return out;
}

const FvOpDef fv_op_composite = {
    .name = "composite",
    .summary = "Lays another picture on top, such as a logo or a watermark",
    FV_PARAMS(Composite, params),
    FV_EXAMPLES("composite:overlay=image,x=40,y=20,opacity=0.5",
                "composite:overlay=image,scale=0.25,gravity=southeast,margin=8",
                "composite:overlay=image,scale=0.2,tile=true,margin=12,opacity=0.3"),
    .takes = FV_TAKES_PICTURES,
    .run = run,
};
