/* CLAHE's formulas: a pixel's cell and bin, and the interpolation between cells. Both back ends
 * compile these. */
#pragma once

#include "backend/backend.h"

/* The pixel that stands for `at` in a cell that reaches past the end. */
FV_FORMULA int fv_cell_index(int at, int length)
{
    return at < length ? at : FV_MAX(2 * length - 2 - at, 0);
}

FV_FORMULA int fv_cell_bin(float value, int bins)
{
    return (int)(fv_saturate(value) * (float)(bins - 1) + 0.5f);
}

/* A position between two things, and the share of the second. */
typedef struct {
    int first, second;
    float share;
} FvBetween;

FV_FORMULA FvBetween fv_between(float position, int count)
{
    position = FV_CLAMP(position, 0.0f, (float)(count - 1));
    FvBetween between = {(int)position, FV_MIN((int)position + 1, count - 1),
                         position - (float)(int)position};
    return between;
}

/* The two cells along one axis whose middles lie around a pixel. */
FV_FORMULA FvBetween fv_cells_around(int at, float per_pixel, int count)
{
    return fv_between((float)at * per_pixel - 0.5f, count);
}

FV_FORMULA float fv_mix_floats(float from, float to, float share)
{
    return from + (to - from) * share;
}

FV_FORMULA float fv_cell_value(const float *tables, int bins, int across, FvBetween x, FvBetween y,
                               float value)
{
    FvBetween entry = fv_between(fv_saturate(value) * (float)(bins - 1), bins);
    float corners[4];
    for (int i = 0; i < 4; i++) {
        int first = ((i & 2 ? y.second : y.first) * across + (i & 1 ? x.second : x.first)) * bins;
        corners[i] =
            fv_mix_floats(tables[first + entry.first], tables[first + entry.second], entry.share);
    }
    float mixed = fv_mix_floats(fv_mix_floats(corners[0], corners[1], x.share),
                                fv_mix_floats(corners[2], corners[3], x.share), y.share);
    return isnan(value) ? value : mixed;
}
