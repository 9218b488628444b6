/* Samples of any type as floats, for kernels. An image's type is the same for a whole launch, so a
 * kernel branches on it once around a loop rather than being compiled for each pair of types. */
#pragma once

#include "gpu/runtime/prelude.cuh"

DEVICE float to_float(uint8_t sample)
{
    return fv_from_u8(sample);
}

DEVICE float to_float(uint16_t sample)
{
    return fv_from_u16(sample);
}

template <typename T> DEVICE float to_float(T sample)
{
    return (float)sample;
}

/* Keeps the digits of I32 and F64 samples that a float would lose. */
template <typename T> DEVICE double to_double(T sample)
{
    return sizeof(T) >= sizeof(float) ? (double)sample : (double)to_float(sample);
}

DEVICE void store(uint8_t *sample, float value)
{
    *sample = (uint8_t)(int)(__saturatef(value) * 255 + 0.5f);
}

DEVICE void store(uint16_t *sample, float value)
{
    *sample = (uint16_t)(int)(__saturatef(value) * 65535 + 0.5f);
}

DEVICE void store(int32_t *sample, float value)
{
    *sample = fv_to_i32(value);
}

template <typename T> DEVICE void store(T *sample, float value)
{
    *sample = value;
}

DEVICE void store_double(int32_t *sample, double value)
{
    *sample = fv_double_to_i32(value);
}

template <typename T> DEVICE void store_double(T *sample, double value)
{
    *sample = (T)value;
}

DEVICE ptrdiff_t offset_of(const FvImage &image, int x, int y, int channel)
{
    return x * image.x_stride + y * image.y_stride + channel * image.c_stride;
}

/* Of a pixel by its index in raster order, plane after plane. Past the end, z is the depth or more.
 */
DEVICE FvTriple place_of(const FvImage &image, int index)
{
    int row = index / image.width, z = image.depth > 1 ? row / image.height : row >= image.height;
    return {index - row * image.width, row - z * image.height, z};
}

DEVICE ptrdiff_t offset_of(const FvImage &image, FvTriple at)
{
    return offset_of(image, at.x, at.y, 0) + at.z * image.z_stride;
}

/* Each calls `body` with the image's data as a typed pointer. The first covers what any primitive
 * writes, the second what any reads, and the third all real types. */
template <typename Body> DEVICE void with_output(const FvImage &image, Body body)
{
    if (image.type == FV_F32)
        body((float *)image.data);
    else if (image.type == FV_U8)
        body((uint8_t *)image.data);
    else
        body((uint16_t *)image.data);
}

template <typename Body> DEVICE void with_input(const FvImage &image, Body body)
{
    if (image.type == FV_I32)
        body((int32_t *)image.data);
    else
        with_output(image, body);
}

template <typename Body> DEVICE void with_any_real(const FvImage &image, Body body)
{
    if (image.type == FV_F64)
        body((double *)image.data);
    else
        with_input(image, body);
}

/* The types that hold sums and positions. */
template <typename Body> DEVICE void with_wide(const FvImage &image, Body body)
{
    if (image.type == FV_F32)
        body((float *)image.data);
    else if (image.type == FV_F64)
        body((double *)image.data);
    else
        body((int32_t *)image.data);
}

DEVICE float read_sample(const FvImage &image, int x, int y, int channel)
{
    float value = 0;
    with_input(image, [&](auto *data) { value = to_float(data[offset_of(image, x, y, channel)]); });
    return value;
}

DEVICE float read_sample(const FvImage &image, FvTriple at)
{
    float value = 0;
    with_input(image, [&](auto *data) { value = to_float(data[offset_of(image, at)]); });
    return value;
}

/* Out of line, since few samples lie outside and unrolled loops would repeat its division. */
[[maybe_unused]] static __device__ __noinline__ int outside_index(int at, int length,
                                                                  FvBorder border)
{
    return fv_border_index(at, length, border);
}

DEVICE int border_index(int at, int length, FvBorder border)
{
    return (unsigned)at < (unsigned)length ? at : outside_index(at, length, border);
}
