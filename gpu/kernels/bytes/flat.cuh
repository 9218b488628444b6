/* A gapless 8-bit image as one array of 16-byte vectors, for kernels that need not know where a
 * sample lies, only its channel. */
#pragma once

#include "gpu/runtime/launch.cuh"

#include <type_traits>

enum { VECTOR_BYTES = 16 };

struct alignas(VECTOR_BYTES) ByteVector {
    uint32_t words[VECTOR_BYTES / 4];

    __device__ unsigned at(int byte) const
    {
        return __byte_perm(words[byte / 4], 0, 0x4440 + byte % 4);
    }
};

/* The channels of one vector's bytes. */
template <int CHANNELS> struct Turn {
    int channels[CHANNELS];

    __device__ explicit Turn(size_t vector)
    {
        int first = (int)(vector * VECTOR_BYTES % CHANNELS);
#pragma unroll
        for (int i = 0; i < CHANNELS; i++)
            channels[i] = first + i - (first + i < CHANNELS ? 0 : CHANNELS);
    }
    __device__ int channel(int byte) const
    {
        return channels[byte % CHANNELS];
    }
};

static inline bool is_flat_bytes(FvImage image)
{
    return image.type == FV_U8 && fv_is_interleaved(image) && image.channels <= 4 &&
           image.channels != 2 && (uintptr_t)image.data % VECTOR_BYTES == 0;
}

/* Calls `body` with the count of such an image's channels as a constant. */
template <typename Body> static void with_channels(int channels, Body body)
{
    if (channels == 1)
        body(std::integral_constant<int, 1>());
    else if (channels == 3)
        body(std::integral_constant<int, 3>());
    else
        body(std::integral_constant<int, 4>());
}
