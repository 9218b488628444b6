/* The weights with which the `resample` primitive reads one axis; they are Pillow's. Both back
 * ends compile these. */
#pragma once

#include "core/base.h"

#include <math.h>

typedef enum {
    FV_FILTER_LANCZOS,
    FV_FILTER_CUBIC,
    FV_FILTER_LINEAR,
    FV_FILTER_BOX,
    FV_FILTER_POINT, /* picks one sample, even when shrinking */
} FvFilter;

/* Output sample i covers the source from start + i * step to start + (i + 1) * step. */
typedef struct {
    double start, step;
    FvFilter filter;
} FvSampling;

/* The source samples under one output sample. Their weights are to be scaled to sum 1. */
typedef struct {
    int first, count;
    double center;
} FvFootprint;

/* Shrinking widens the filter, which is what removes aliasing. */
FV_FORMULA double fv_sampling_stretch(FvSampling sampling)
{
    return sampling.filter != FV_FILTER_POINT && sampling.step > 1 ? sampling.step : 1;
}

FV_FORMULA double fv_sampling_reach(FvSampling sampling)
{
    double lobes = sampling.filter == FV_FILTER_LANCZOS  ? 3
                   : sampling.filter == FV_FILTER_CUBIC  ? 2
                   : sampling.filter == FV_FILTER_LINEAR ? 1
                                                         : 0.5;
    return lobes * fv_sampling_stretch(sampling);
}

/* No footprint in a source of this length is longer. */
FV_FORMULA int fv_footprint_limit(FvSampling sampling, int length)
{
    return (int)fmin(ceil(2 * fv_sampling_reach(sampling)) + 1, (double)length);
}

FV_FORMULA FvFootprint fv_footprint(FvSampling sampling, int index, int length)
{
    double center = sampling.start + (index + 0.5) * sampling.step;
    double reach = fv_sampling_reach(sampling);
    int first = (int)fmin(fmax(center - reach + 0.5, 0.0), length - 1.0);
    int end = (int)fmin(fmax(center + reach + 0.5, first + 1.0), (double)length);
    FvFootprint footprint = {first, end - first, center};
    return footprint;
}

FV_FORMULA float fv_sinc(float t)
{
    return t == 0 ? 1 : sinf((float)FV_PI * t) / ((float)FV_PI * t);
}

/* The weight of source sample footprint.first + tap. */
FV_FORMULA float fv_footprint_weight(FvSampling sampling, FvFootprint footprint, int tap)
{
    double offset = footprint.first + tap + 0.5 - footprint.center;
    float t = fabsf((float)(offset / fv_sampling_stretch(sampling)));
    if (footprint.count == 1)
        return 1;
    switch (sampling.filter) {
    case FV_FILTER_LANCZOS:
        return t < 3 ? fv_sinc(t) * fv_sinc(t / 3) : 0;
    case FV_FILTER_CUBIC:
        return t < 1 ? (1.5f * t - 2.5f) * t * t + 1 : t < 2 ? (((t - 5) * t + 8) * t - 4) / -2 : 0;
    case FV_FILTER_LINEAR:
        return t < 1 ? 1 - t : 0;
    default:
        return 1;
    }
}
