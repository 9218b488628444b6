/* Sobel's filter as an expression, without its scale: a slope of 1 a pixel gives 8. */
#pragma once

#include "ops/common/pixel.h"

typedef struct {
    FvValue x, y;
} FvSlope;

static inline FvSlope fv_sobel_slope(FvProgram *p, FvImage gray, FvBorder border)
{
    FvValue down = fv_rise(p, gray, 0, 1, 1, border), up = fv_rise(p, gray, 0, 1, -1, border);
    FvValue two = fv_const(p, 2);
    return (FvSlope){fv_mul_add(p, fv_rise(p, gray, 0, 1, 0, border), two, fv_add(p, down, up)),
                     fv_mul_add(p, fv_rise(p, gray, 0, 0, 1, border), two, fv_sub(p, down, up))};
}
