/* Canny's non-maximum suppression, as scikit-image does it. Both back ends compile this. */
#pragma once

#include "core/base.h"

#include <math.h>

/* The samples around one, each row by its middle. */
typedef struct {
    const float *above, *level, *below;
} FvAround;

typedef struct {
    float x, y;
} FvGradient;

/* Sobel's filter without its scale. */
FV_FORMULA FvGradient fv_gradient(FvAround at)
{
    float down = at.below[1] - at.above[-1], up = at.above[1] - at.below[-1];
    FvGradient gradient = {2 * (at.level[1] - at.level[-1]) + (down + up),
                           2 * (at.below[0] - at.above[0]) + (down - up)};
    return gradient;
}

FV_FORMULA float fv_strength(FvGradient gradient)
{
    return sqrtf(gradient.x * gradient.x + gradient.y * gradient.y);
}

/* Whether the strength is greater where the gradient's line leaves the eight neighbors on one side,
 * between a straight one and a corner. */
FV_FORMULA bool fv_rises_along(FvGradient gradient, float own, const float *before,
                               const float *after, float beside, int side)
{
    float across = fabsf(gradient.x), down = fabsf(gradient.y);
    float back = before[0], back_corner = before[side], on = after[0], on_corner = after[side];
    bool climbs = gradient.x * gradient.y<0, is_steep = down> across;
    float corner = climbs ? back_corner : on_corner, upright = climbs ? back : on;
    float straight = is_steep ? upright : beside;
    return (corner - straight) * (is_steep ? across : down) >
           (own - straight) * (is_steep ? down : across);
}

/* The middle strength, or 0 if that is not the greatest along its gradient. */
FV_FORMULA float fv_ridge(FvGradient gradient, FvAround strengths)
{
    const float *above = strengths.above, *level = strengths.level, *below = strengths.below;
    bool right = fv_rises_along(gradient, level[0], above, below, level[1], 1);
    bool left = fv_rises_along(gradient, level[0], below, above, level[-1], -1);
    return (right | left) ? 0 : level[0];
}
