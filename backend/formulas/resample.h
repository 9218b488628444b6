/* The weights with which the `resample` primitive reads one axis; all but the bell are Pillow's.
 * Both back ends compile these. */
#pragma once

#include "core/base.h"

#include <math.h>

typedef enum {
    FV_FILTER_LANCZOS,
    FV_FILTER_CUBIC,
    FV_FILTER_LINEAR,
    FV_FILTER_BOX,
    FV_FILTER_POINT, /* picks one sample, even when shrinking */
    FV_FILTER_BELL,  /* a pyramid's Gaussian and straight line, mirrored at the ends; not widened */
} FvFilter;

#define FV_BELL_SIGMA (2.0 / 3)
enum { FV_BELL_RADIUS = 3 };

/* Output sample i covers the source from start + i * step to start + (i + 1) * step. */
typedef struct {
    double start, step;
    FvFilter filter;
} FvSampling;

/* The source samples under one output sample. Their weights are to be scaled to sum 1. */
typedef struct {
    int first, count;
    double center;
    int length; /* of the source */
} FvFootprint;

/* Shrinking widens the filter, which is what removes aliasing. */
FV_FORMULA double fv_sampling_stretch(FvSampling sampling)
{
    bool widens = sampling.filter != FV_FILTER_POINT && sampling.filter != FV_FILTER_BELL;
    return widens && sampling.step > 1 ? sampling.step : 1;
}

FV_FORMULA double fv_sampling_reach(FvSampling sampling)
{
    double lobes = sampling.filter == FV_FILTER_BELL      ? FV_BELL_RADIUS + 1
                   : sampling.filter == FV_FILTER_LANCZOS ? 3
                   : sampling.filter == FV_FILTER_CUBIC   ? 2
                   : sampling.filter == FV_FILTER_LINEAR  ? 1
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
    FvFootprint footprint = {first, end - first, center, length};
    return footprint;
}

FV_FORMULA float fv_sinc(float t)
{
    return t == 0 ? 1 : sinf((float)FV_PI * t) / ((float)FV_PI * t);
}

/* The Gaussian's taps, with straight lines between them. */
FV_FORMULA float fv_bell(double offset)
{
    const float falloff = (float)(-0.5 / (FV_BELL_SIGMA * FV_BELL_SIGMA));
    float t = (float)fabs(offset), near = floorf(t), far = near + 1;
    if (near > FV_BELL_RADIUS)
        return 0;
    return expf(falloff * near * near) * (far - t) +
           (far > FV_BELL_RADIUS ? 0 : expf(falloff * far * far) * (t - near));
}

FV_FORMULA float fv_mirrored_bell(FvFootprint footprint, int tap)
{
    double position = footprint.first + tap + 0.5, period = 2.0 * footprint.length;
    float weight = 0;
    for (int turn = -1; turn <= 1; turn++)
        weight += fv_bell(turn * period + position - footprint.center) +
                  fv_bell(turn * period - position - footprint.center);
    return weight;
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
    case FV_FILTER_BELL:
        return fv_mirrored_bell(footprint, tap);
    default:
        return 1;
    }
}
