#include "ops/common/range.h"

#include "ops/common/images.h"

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

FvRange fv_visible_range(FvExec *x, FvImage image)
{
    if (image.alpha == FV_NO_ALPHA)
        return fv_range(x, image);
    FvScope scope = fv_scope(x);
    FvProgram *p = fv_program(x);
    FvRange range = fv_range(x, fv_visible_colors(p, fv_load(p, image)));
    fv_scope_end(x, scope);
    return range;
}

bool fv_is_image_range(const FvExec *x, FvRange range, double white)
{
    double low = range.low / white, high = range.high / white;
    if (range.count == 0 || (low == 0 && high == 0))
        return fv_is_live(x);
    /* Data that lies around 0 is no image, however small it is. */
    return high >= FAINTEST && high <= 1 + OVERSHOOT && -low <= OVERSHOOT * fmin(high, 1);
}

bool fv_is_quantity(FvExec *x, FvImage image, const FvDescription *description)
{
    if (description->meaning != FV_UNDETERMINED)
        return description->meaning == FV_QUANTITY;
    return !fv_is_image_range(x, fv_visible_range(x, image), fv_white(description));
}

FvTones fv_measure_tones(FvExec *x, FvImage image)
{
    double white = fv_white(&x->description);
    FvRange range = fv_visible_range(x, image);
    if (range.low < range.high && !fv_is_image_range(x, range, white))
        return (FvTones){range.low, range.high, true};
    return (FvTones){0, white, !fv_is_live(x)};
}

FvTones fv_tones(FvExec *x, FvImage in)
{
    if (x->description.meaning == FV_INTENSITY)
        return (FvTones){0, fv_white(&x->description), false};
    return fv_measure_tones(x, in);
}

FvTones fv_report_tones(FvExec *x, FvTones tones)
{
    const FvDescription *description = &x->description;
    double unit = description->wants_counts ? description->full_scale / fv_white(description) : 1;
    if (tones.is_measured) {
        fv_report_value(x, "low", FV_FOUND_REAL, tones.black * unit);
        fv_report_value(x, "high", FV_FOUND_REAL, tones.white * unit);
    }
    return tones;
}

FvPixel fv_stretch_tones(FvProgram *p, FvPixel pixel, FvTones tones)
{
    return tones.is_measured ? fv_stretch(p, pixel, tones.black, tones.white) : pixel;
}

FvPixel fv_stretch(FvProgram *p, FvPixel pixel, double low, double high)
{
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = fv_div(p, fv_sub(p, pixel.at[c], fv_const(p, low)), fv_const(p, high - low));
    return pixel;
}

bool fv_check_level(FvExec *x, FvImage in, const char *parameter, double level)
{
    return fv_check_amplified_level(x, in, parameter, level, 1);
}

bool fv_check_amplified_level(FvExec *x, FvImage in, const char *parameter, double level,
                              double gain)
{
    const FvDescription *description = &x->description;
    double most = in.type == FV_F32 ? 1 + OVERSHOOT : 1;
    if (!description->is_bounded || description->wants_counts || !(level > gain * most))
        return true;
    return fv_fail_parameter(x->error, FV_UNUSABLE, parameter,
                             "%s is %g, and no sample can reach that: this file's counts of 0 to "
                             "%d are read as 0 to 1. Add samples=raw to the query to work in "
                             "counts, or write %s=%.6g.",
                             parameter, level, description->full_scale, parameter,
                             level / description->full_scale);
}

bool fv_check_order(const char *lower, double low, const char *upper, double high, FvError *error)
{
    return low <= high ||
           fv_fail_parameter(error, FV_BAD_REQUEST, lower, "%s (%g) must not be over %s (%g).",
                             lower, low, upper, high);
}
