/* A color as a parameter: a list of gray, gray:alpha, red:green:blue or red:green:blue:alpha. The
 * user writes it in sRGB, and a step gets it in its input's space. */
#pragma once

#include "ops/op.h"

#define FV_COLOR(Args, field, help) \
    FV_ROW(Args, field, FvList, FV_PARAM_LIST, FV_OPTIONAL, 0, 0, 1, FV_SHOWN, help)

/* The color as a pixel with straight alpha or none. Fails the job, blaming `parameter`, if it is
 * not one that can go with the image `like`. */
FvPixel fv_color_pixel(FvProgram *p, FvList color, const char *parameter, FvImage like);

/* Straight colors over the parameter `background`. The result has the alpha of that color. */
FvPixel fv_over_background(FvProgram *p, FvPixel pixel, FvList background);

/* A step's result: `in`, with the parameter `color` where one channel of `mask` is not 0. */
FvImage fv_fill_mask(FvExec *x, FvImage in, FvImage mask, FvList color);
