#include "ops/common/pixel.h"

#include "ops/common/images.h"

#include <float.h>

FvValue fv_opacity(FvProgram *p, FvPixel pixel)
{
    return pixel.shape.alpha == FV_NO_ALPHA ? fv_const(p, 1) : pixel.at[pixel.shape.channels - 1];
}

FvValue fv_lerp(FvProgram *p, FvValue from, FvValue to, FvValue share)
{
    return fv_mul_add(p, fv_sub(p, to, from), share, from);
}

FvValue fv_hypot(FvProgram *p, FvValue a, FvValue b)
{
    return fv_sqrt(p, fv_mul_add(p, a, a, fv_mul(p, b, b)));
}

FvValue fv_clamp(FvProgram *p, FvValue value, double low, double high)
{
    return fv_min(p, fv_const(p, high), fv_max(p, fv_const(p, low), value));
}

FvValue fv_above(FvProgram *p, FvValue value, double knee, FvValue upper, FvValue lower)
{
    return fv_select(p, fv_greater(p, value, fv_const(p, knee)), upper, lower);
}

FvValue fv_fraction(FvProgram *p, FvValue value)
{
    return fv_sub(p, value, fv_floor(p, value));
}

FvValue fv_affine(FvProgram *p, FvValue value, double factor, double offset)
{
    return fv_mul_add(p, value, fv_const(p, factor), fv_const(p, offset));
}

FvValue fv_finite_or(FvProgram *p, FvValue value, FvValue fallback)
{
    return fv_select(p, fv_greater(p, fv_const(p, FLT_MAX), fv_abs(p, value)), value, fallback);
}

FvPixel fv_premultiply(FvProgram *p, FvPixel pixel)
{
    if (pixel.shape.alpha != FV_STRAIGHT)
        return pixel;
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = fv_mul(p, pixel.at[c], fv_opacity(p, pixel));
    pixel.shape.alpha = FV_PREMULTIPLIED;
    return pixel;
}

FvPixel fv_unpremultiply(FvProgram *p, FvPixel pixel)
{
    if (pixel.shape.alpha != FV_PREMULTIPLIED)
        return pixel;
    FvValue alpha = fv_opacity(p, pixel), zero = fv_const(p, 0);
    FvValue visible = fv_greater(p, alpha, zero);
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = fv_select(p, visible, fv_div(p, pixel.at[c], alpha), zero);
    pixel.shape.alpha = FV_STRAIGHT;
    return pixel;
}

FvPixel fv_rescale(FvProgram *p, FvPixel pixel, double white, double new_white)
{
    bool is_whole = new_white > 1 && (pixel.shape.type == FV_U8 || pixel.shape.type == FV_U16);
    for (int c = 0; c < fv_color_count(pixel.shape); c++)
        pixel.at[c] = is_whole ? fv_floor(p, fv_affine(p, pixel.at[c], new_white, 0.5))
                               : fv_div(p, fv_scale(p, pixel.at[c], new_white), fv_const(p, white));
    return pixel;
}

FvPixel fv_flatten(FvProgram *p, FvPixel pixel)
{
    if (pixel.shape.alpha == FV_NO_ALPHA)
        return pixel;
    FvPixel below = {.shape = fv_colors(pixel.shape)};
    for (int c = 0; c < below.shape.channels; c++)
        below.at[c] = fv_const(p, fv_white(&fv_program_exec(p)->description));
    return fv_over(p, fv_unpremultiply(p, pixel), fv_opacity(p, pixel), below);
}

FvValue fv_luma(FvProgram *p, FvPixel pixel)
{
    int colors = fv_color_count(pixel.shape);
    if (colors == 3 && pixel.shape.kind != FV_SIGNAL) {
        /* scikit-image's digits. Taken from green, so that a gray keeps its exact value. */
        FvValue green = pixel.at[1];
        FvValue luma = fv_lerp(p, green, pixel.at[0], fv_const(p, 0.2125));
        return fv_mul_add(p, fv_sub(p, pixel.at[2], green), fv_const(p, 0.0721), luma);
    }
    FvValue sum = pixel.at[0];
    for (int c = 1; c < colors; c++)
        sum = fv_add(p, sum, pixel.at[c]);
    return colors == 1 ? sum : fv_scale(p, sum, 1.0 / colors);
}

FvPixel fv_gray_pixel(FvPixel like, FvValue value)
{
    FvPixel gray = {.shape = like.shape, .at = {value, like.at[like.shape.channels - 1]}};
    gray.shape.channels = like.shape.alpha == FV_NO_ALPHA ? 1 : 2;
    if (gray.shape.channels != like.shape.channels || value.node != like.at[0].node)
        gray.shape.data = NULL; /* it is no longer the stored image */
    return gray;
}

FvPixel fv_widen(FvProgram *p, FvPixel pixel, FvImage like)
{
    FvValue opacity = fv_opacity(p, pixel);
    int colors = fv_color_count(pixel.shape);
    for (bool gray = colors == 1; gray && colors < fv_color_count(like); colors++)
        pixel.at[colors] = pixel.at[0];
    if (pixel.shape.alpha == FV_NO_ALPHA && colors < FV_CHANNEL_GROUP)
        pixel.shape.alpha = like.alpha;
    pixel.shape.channels = colors;
    if (pixel.shape.alpha != FV_NO_ALPHA)
        pixel.at[pixel.shape.channels++] = opacity;
    return pixel;
}

FvPixel fv_over(FvProgram *p, FvPixel above, FvValue cover, FvPixel below)
{
    /* A filter's overshoot makes nothing more than opaque, or less than clear. */
    cover = fv_clamp(p, cover, 0, 1);
    FvValue rest = fv_affine(p, cover, -1, 1);
    below = fv_premultiply(p, below);
    int colors = fv_color_count(below.shape);
    for (int c = 0; c < below.shape.channels; c++) {
        FvValue own = c < colors ? fv_mul(p, above.at[c], cover) : cover;
        below.at[c] = fv_mul_add(p, below.at[c], rest, own);
    }
    return fv_unpremultiply(p, below);
}

FvValue fv_rise(FvProgram *p, FvImage image, int channel, int dx, int dy, FvBorder border)
{
    return fv_sub(p, fv_neighbor(p, image, channel, dx, dy, border),
                  fv_neighbor(p, image, channel, -dx, -dy, border));
}

/* The series is fitted to the arc tangent from 0 to 1. */
FvValue fv_atan2_degrees(FvProgram *p, FvValue y, FvValue x)
{
    static const double series[] = {-0.65692177, 2.9764944,  -6.6307619,
                                    11.071549,   -19.054758, 57.294318};
    FvValue zero = fv_const(p, 0), rise = fv_abs(p, y), run = fv_abs(p, x);
    FvValue is_steep = fv_greater(p, rise, run);
    FvValue shorter = fv_select(p, is_steep, run, rise), longer = fv_select(p, is_steep, rise, run);
    FvValue slope = fv_select(p, longer, fv_div(p, shorter, longer), shorter);
    FvValue square = fv_mul(p, slope, slope), angle = fv_const(p, series[0]);
    for (int i = 1; i < FV_COUNT(series); i++)
        angle = fv_mul_add(p, angle, square, fv_const(p, series[i]));
    angle = fv_mul(p, angle, slope);
    angle = fv_select(p, is_steep, fv_affine(p, angle, -1, 90), angle);
    angle = fv_select(p, fv_greater(p, zero, x), fv_affine(p, angle, -1, 180), angle);
    return fv_select(p, fv_greater(p, zero, y), fv_scale(p, angle, -1), angle);
}
