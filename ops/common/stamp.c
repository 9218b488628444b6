#include "ops/common/stamp.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

FvImage fv_stamp(FvExec *x, FvImage in, FvImage above, int left, int top, double opacity)
{
    FvProgram *p = fv_program(x);
    FvPixel base = fv_widen(p, fv_load(p, in), fv_colors(above));
    FvImage out = fv_map(p, fv_result(x, base.shape), base);

    int column = FV_MAX(left, 0), row = FV_MAX(top, 0);
    int64_t width = FV_MIN((int64_t)left + above.width, in.width) - column;
    int64_t height = FV_MIN((int64_t)top + above.height, in.height) - row;
    if (width <= 0 || height <= 0)
        return out;
    FvImage seen = fv_window(above, column - left, row - top, (int)width, (int)height);
    FvImage covered = fv_window(in, column, row, seen.width, seen.height);
    FvPixel upper = fv_widen(p, fv_load(p, seen), fv_colors(out));
    FvPixel lower = fv_widen(p, fv_load(p, covered), fv_colors(out));
    FvValue cover = fv_scale(p, fv_opacity(p, upper), opacity);
    fv_map(p, fv_window(out, column, row, seen.width, seen.height),
           fv_over(p, upper, cover, lower));
    return out;
}

FvImage fv_stamp_scaled(FvExec *x, FvImage overlay, FvImage in, double share)
{
    double factor =
        share * fmin((double)in.width / overlay.width, (double)in.height / overlay.height);
    int width = (int)fmax(round(overlay.width * factor), 1);
    int height = (int)fmax(round(overlay.height * factor), 1);
    if (width == overlay.width && height == overlay.height)
        return overlay;
    overlay = fv_premultiplied(x, overlay);
    FvImage out = fv_resize_into(x, fv_floats(x, fv_resized(overlay, width, height)), overlay,
                                 FV_FILTER_LANCZOS);
    if (out.alpha == FV_NO_ALPHA)
        return out;
    FvProgram *p = fv_program(x);
    FvPixel pixel = fv_unpremultiply(p, fv_load(p, out));
    pixel.at[out.channels - 1] = fv_clamp(p, pixel.at[out.channels - 1], 0, 1); /* Lanczos rings */
    return fv_map(p, fv_floats(x, pixel.shape), pixel);
}

FvImage fv_stamp_tiled(FvExec *x, FvImage overlay, FvImage in, int gap_x, int gap_y, int left,
                       int top)
{
    FvProgram *p = fv_program(x);
    bool has_gaps = gap_x > 0 || gap_y > 0;
    FvImage with_alpha = {.channels = 2, .alpha = FV_STRAIGHT};
    FvPixel pixel = fv_load(p, overlay);
    pixel = has_gaps ? fv_widen(p, pixel, with_alpha) : pixel;
    FvImage tile = fv_map(p, fv_floats(x, pixel.shape), pixel);
    if (has_gaps) {
        FvImage spaced = fv_new(x, fv_resized(tile, tile.width + gap_x, tile.height + gap_y));
        tile = fv_extend(x, spaced, tile, 0, 0, FV_BORDER_ZERO);
    }
    return fv_extend(x, fv_new(x, fv_resized(tile, in.width, in.height)), tile, left % tile.width,
                     top % tile.height, FV_BORDER_WRAP);
}
