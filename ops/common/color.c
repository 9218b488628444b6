#include "ops/common/color.h"

#include "ops/common/pixel.h"

FvPixel fv_color_pixel(FvProgram *p, FvList color, const char *parameter, FvImage like)
{
    FvError *error = fv_program_exec(p)->error;
    int colors = fv_color_count(like);
    if (color.count > 4)
        fv_fail_parameter(error, FV_BAD_REQUEST, parameter,
                          "%s lists %d numbers. Write a gray, or red:green:blue, and then alpha "
                          "if you like.",
                          parameter, color.count);
    else if (color.count > 1 && colors != 1 && colors != 3)
        fv_fail_parameter(error, FV_UNUSABLE, parameter,
                          "The image has %d channels, so %s must be one number.", colors,
                          parameter);

    FvPixel pixel = {.shape = fv_shape(1, 1, fv_failed(error) ? 1 : color.count, FV_F32)};
    pixel.shape.alpha = pixel.shape.channels % 2 ? FV_NO_ALPHA : FV_STRAIGHT;
    double white = fv_white(&fv_program_exec(p)->description);
    for (int c = 0; c < pixel.shape.channels; c++)
        pixel.at[c] = fv_const(p, color.values[c] * (c < fv_color_count(pixel.shape) ? white : 1));
    return pixel;
}

FvPixel fv_over_background(FvProgram *p, FvPixel pixel, FvList background)
{
    FvPixel below = fv_color_pixel(p, background, "background", pixel.shape);
    FvPixel above = fv_widen(p, pixel, below.shape);
    below = fv_widen(p, below, fv_colors(above.shape));
    below.shape = fv_resized(below.shape, pixel.shape.width, pixel.shape.height);
    return fv_over(p, above, fv_opacity(p, above), below);
}

FvImage fv_fill_mask(FvExec *x, FvImage in, FvImage mask, FvList color)
{
    FvProgram *p = fv_program(x);
    FvPixel fill = fv_color_pixel(p, color, "color", in);
    FvPixel pixel = fv_widen(p, fv_load(p, in), fill.shape);
    fill = fv_widen(p, fill, pixel.shape);
    for (int c = 0; c < pixel.shape.channels; c++)
        pixel.at[c] = fv_select(p, fv_sample(p, mask, 0), fill.at[c], pixel.at[c]);
    return fv_map(p, fv_result(x, pixel.shape), pixel);
}
