#pragma once

#include "core/image.h"

#include <math.h>

/* How many of these gapless floats on the host are not from -1 to 1, which integers hold. */
static inline size_t fv_count_clipped(FvImage sound)
{
    const float *samples = sound.data;
    size_t clipped = 0, count = fv_sample_count(sound);
    for (size_t i = 0; i < count; i++)
        clipped += !(fabsf(samples[i]) <= 1);
    return clipped;
}
