#include "ops/common/range.h"

/* How far past black and white a sharpened image may reach. */
#define OVERSHOOT 0.5
/* An image that stays under this would have four levels in 8 bits. */
#define FAINTEST (1.0 / 64)

FvRange fv_range(FvExec *x, FvImage image)
{
    FvScope scope = fv_scope(x);
    FvRange range = {NAN, NAN, 0};
    const double *row = fv_read(x, fv_moments(x, image));
    for (int c = 0; row && c < image.channels; c++, row += FV_MOMENTS) {
        range.low = fmin(range.low, row[FV_MOMENT_MIN]);
        range.high = fmax(range.high, row[FV_MOMENT_MAX]);
        range.count += row[FV_MOMENT_COUNT];
    }
    fv_scope_end(x, scope);
    return range;
}

bool fv_holds_intensities(FvExec *x, FvImage colors)
{
    FvRange range = fv_range(x, colors);
    if (range.count == 0 || (range.low == 0 && range.high == 0))
        return fv_is_live(x);
    /* Data that lies around 0 is no image, however small it is. */
    return range.high >= FAINTEST && range.high <= 1 + OVERSHOOT &&
           -range.low <= OVERSHOOT * fmin(range.high, 1);
}

FvPixel fv_stretch(FvProgram *p, FvPixel pixel, double low, double high)
{
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = fv_div(p, fv_sub(p, pixel.at[c], fv_const(p, low)), fv_const(p, high - low));
    return pixel;
}

bool fv_check_level(FvExec *x, FvImage in, const char *parameter, double level)
{
    const FvDescription *description = &x->description;
    double most = in.type == FV_F32 ? 1 + OVERSHOOT : 1;
    if (!description->is_bounded || description->wants_counts || !(level > most))
        return true;
    return fv_fail_parameter(x->error, FV_UNUSABLE, parameter,
                             "%s is %g, and no sample can reach that: this file's counts of 0 to "
                             "%d are read as 0 to 1. Add samples=raw to the query to work in "
                             "counts, or write %s=%.6g.",
                             parameter, level, description->full_scale, parameter,
                             level / description->full_scale);
}
