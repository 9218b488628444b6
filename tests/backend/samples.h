/* Single samples of views in host memory. */
#pragma once

#include "core/image.h"
#include "core/sample.h"

#define FOR_EACH_SAMPLE(image, x, y, channel)                         \
    for (int(channel) = 0; (channel) < (image).channels; (channel)++) \
        for (int(y) = 0; (y) < (image).height; (y)++)                 \
            for (int(x) = 0; (x) < (image).width; (x)++)

static inline void *sample_at(const FvImage *image, int x, int y, int channel)
{
    static const int sizes[] = {
        [FV_U8] = 1, [FV_U16] = 2, [FV_F32] = 4, [FV_I32] = 4, [FV_F64] = 8, [FV_C64] = 8};
    ptrdiff_t index = x * image->x_stride + y * image->y_stride + channel * image->c_stride;
    return (uint8_t *)image->data + index * sizes[image->type];
}

/* The number as it is stored: 255 for a white byte. C64 counts as a run of floats. */
static inline double stored_value(const void *samples, FvType type, size_t index)
{
    switch (type) {
    case FV_U8:
        return ((const uint8_t *)samples)[index];
    case FV_U16:
        return ((const uint16_t *)samples)[index];
    case FV_I32:
        return ((const int32_t *)samples)[index];
    case FV_F64:
        return ((const double *)samples)[index];
    default:
        return ((const float *)samples)[index];
    }
}

static inline void store_value(void *sample, FvType type, double value)
{
    if (type == FV_U8)
        *(uint8_t *)sample = (uint8_t)value;
    else if (type == FV_U16)
        *(uint16_t *)sample = (uint16_t)value;
    else if (type == FV_I32)
        *(int32_t *)sample = (int32_t)value;
    else if (type == FV_F64)
        *(double *)sample = value;
    else
        *(float *)sample = (float)value;
}

/* The stored number that stands for 1. */
static inline double unit_of(FvType type)
{
    return type == FV_U8 ? 255 : type == FV_U16 ? 65535 : 1;
}

static inline bool is_integer(FvType type)
{
    return type == FV_U8 || type == FV_U16 || type == FV_I32;
}
