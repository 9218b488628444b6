/* Placing a picture on a larger canvas. */
#pragma once

#include "ops/op.h"

typedef struct {
    int left, top, width, height;
} FvRectangle;

/* A step's result of this size, with `image` at (left, top), which must fit, and the parameter
 * `background` around it. It gains the colors or the alpha that the background needs. Without one,
 * a picture with alpha gets clear, any other picture white, and labels and signals 0. */
FvImage fv_on_canvas(FvExec *x, FvImage image, FvRectangle canvas, FvList background);
