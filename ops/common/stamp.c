#include "ops/common/stamp.h"

#include "ops/common/images.h"
#include "ops/common/pixel.h"

void fv_stamp(FvProgram *p, FvImage out, FvImage in, FvImage above, int left, int top,
              double opacity)
{
    int x = FV_MAX(left, 0), y = FV_MAX(top, 0);
    int64_t width = FV_MIN((int64_t)left + above.width, in.width) - x;
    int64_t height = FV_MIN((int64_t)top + above.height, in.height) - y;
    if (width <= 0 || height <= 0)
        return;
    FvImage seen = fv_window(above, x - left, y - top, (int)width, (int)height);
    FvImage covered = fv_window(in, x, y, seen.width, seen.height);
    FvPixel upper = fv_widen(p, fv_load(p, seen), fv_colors(out));
    FvPixel lower = fv_widen(p, fv_load(p, covered), fv_colors(out));
    FvValue cover = fv_scale(p, fv_opacity(p, upper), opacity);
    fv_map(p, fv_window(out, x, y, seen.width, seen.height), fv_over(p, upper, cover, lower));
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
