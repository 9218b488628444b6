#include "ops/common/stamp.h"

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
