#include "ops/common/overlay.h"

#include "ops/common/pixel.h"
#include "ops/common/range.h"

#include <string.h>

/* The pen grows with the image, so that it shows when all of that is on a screen. */
enum { SIDE_PER_PEN = 1000, WIDEST_PEN = 8, DOTS_PER_CHECKPOINT = 4096 };

#define LABEL_GRAY 0.4
static const double opaque_magenta[] = {1, 0, 1, 1};

bool fv_overlay_begin(FvExec *x, FvOverlay *overlay, FvImage in, FvImage canvas)
{
    if (!fv_given(canvas) && !(x->direct.wanted && x->direct.is_viewed && in.kind != FV_SIGNAL))
        return false;
    if (fv_given(canvas) && !fv_check_size(x, in, canvas, "canvas"))
        return false;
    FvImage ink = fv_shape(in.width, in.height, 1, FV_U8);
    *overlay = (FvOverlay){
        .x = x,
        .canvas = fv_given(canvas) ? canvas : in,
        .ink = fv_planar(ink, fv_host_scratch(x, fv_image_bytes(ink))),
        .pen = FV_CLAMP(FV_MAX(in.width, in.height) / SIDE_PER_PEN, 1, WIDEST_PEN),
    };
    return true;
}

/* Inks the pixels whose centers the pen covers. Between two pixels, that is both. */
static void dot(const FvOverlay *overlay, double x, double y)
{
    FvImage ink = overlay->ink;
    double reach = overlay->pen / 2.0;
    int left = (int)fmax(ceil(x - reach), 0), right = (int)fmin(floor(x + reach) + 1, ink.width);
    int top = (int)fmax(ceil(y - reach), 0), bottom = (int)fmin(floor(y + reach) + 1, ink.height);
    for (int row = top; row < bottom && left < right; row++)
        memset((uint8_t *)ink.data + row * ink.y_stride + left, UINT8_MAX, (size_t)(right - left));
}

void fv_overlay_line(FvOverlay *overlay, FvPoint from, FvPoint to)
{
    double dx = to.x - from.x, dy = to.y - from.y;
    int steps = (int)fmax(ceil(fmax(fabs(dx), fabs(dy))), 1);
    for (int i = 0; i <= steps; i++) {
        if (++overlay->dots % DOTS_PER_CHECKPOINT == 0 && !fv_checkpoint(overlay->x, 0.95))
            return;
        dot(overlay, from.x + dx * i / steps, from.y + dy * i / steps);
    }
}

/* Counts and quantities are stretched, so that they show under the ink. */
static FvPixel load_in_rgb(FvProgram *p, FvImage canvas)
{
    FvPixel pixel = fv_load(p, canvas);
    if (canvas.kind == FV_LABELS)
        pixel.at[0] = fv_select(p, pixel.at[0], fv_const(p, LABEL_GRAY), fv_const(p, 0));
    else if (canvas.type == FV_F32 || canvas.type == FV_I32)
        pixel = fv_stretch_tones(p, pixel, fv_measure_tones(fv_program_exec(p), canvas));
    if (canvas.kind != FV_LABELS && fv_color_count(canvas) != 3)
        pixel = fv_gray_pixel(pixel, fv_luma(p, pixel));
    pixel.shape.kind = FV_IMAGE_2D;
    return fv_widen(p, pixel, fv_shape(1, 1, 3, FV_F32));
}

FvImage fv_overlay_end(const FvOverlay *overlay)
{
    FvExec *x = overlay->x;
    FvProgram *p = fv_program(x);
    fv_describe_image(&x->description);
    FvValue is_inked = fv_sample(p, fv_upload(x, overlay->ink), 0);
    FvPixel pixel = load_in_rgb(p, overlay->canvas);
    for (int c = 0; c < FV_MIN(pixel.shape.channels, FV_COUNT(opaque_magenta)); c++)
        pixel.at[c] = fv_select(p, is_inked, fv_const(p, opaque_magenta[c]), pixel.at[c]);
    return fv_map(p, fv_result(x, pixel.shape), pixel);
}
