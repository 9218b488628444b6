/* How to keep a warp that shrinks from aliasing. As far as it shrinks everywhere, the image is
 * resized first. Where it shrinks more, as toward a horizon, a finer result is made and resized. */
#pragma once

#include "backend/primitives.h"

typedef struct {
    int width, height; /* to resize the image to */
    int fineness;      /* samples along each side of a pixel of the result */
} FvAntialiasing;

/* `matrix` leads from a result of this size to the image. It is changed to lead from the finer
 * result to the resized image. */
FvAntialiasing fv_plan_antialiasing(double matrix[9], FvImage image, int width, int height);
