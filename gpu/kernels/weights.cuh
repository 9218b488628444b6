/* The weights with which resampling reads one axis, in device memory. */
#pragma once

#include "gpu/runtime/prelude.cuh"

/* Output i reads spans[i].y samples from spans[i].x on, with weights[tap * count + i]. */
struct Weights {
    int2 *spans;
    float *weights;
    int count;
};

/* In two parts, so that a whole level gives exactly what fv_from_u8 does. */
DEVICE float from_level(float level)
{
    return fmaf(level, 0x1.01p-8f, level * (float)(1.0 / 255 - 0x1.01p-8));
}
