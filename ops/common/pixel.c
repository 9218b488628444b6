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

FvPixel fv_flatten(FvProgram *p, FvPixel pixel, double background)
{
    if (pixel.shape.alpha == FV_NO_ALPHA)
        return pixel;
    pixel = fv_unpremultiply(p, pixel);
    /* A filter's overshoot makes nothing more than opaque, or less than clear. */
    FvValue one = fv_const(p, 1);
    FvValue alpha = fv_min(p, fv_max(p, fv_opacity(p, pixel), fv_const(p, 0)), one);
    FvValue behind = fv_scale(p, fv_sub(p, one, alpha), background);
    pixel.shape = fv_colors(pixel.shape);
    for (int c = 0; c < pixel.shape.channels; c++)
        pixel.at[c] = fv_mul_add(p, pixel.at[c], alpha, behind);
    return pixel;
}

FvValue fv_luma(FvProgram *p, FvPixel pixel)
{
    int colors = fv_color_count(pixel.shape);
    if (colors == 3) {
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
