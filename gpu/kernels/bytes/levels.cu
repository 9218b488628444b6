/* Each block counts its share of the image in shared memory. Bound by those atomics. */
#include "gpu/kernels/bytes/levels.cuh"

#include "gpu/kernels/bytes/flat.cuh"
#include "gpu/runtime/shareable.cuh"

enum { LEAST_PIXELS = 1 << 14, IN_FLIGHT = 4 };

template <int CHANNELS>
DEVICE void count_shares(unsigned *shares, const uint8_t *bytes, size_t size)
{
    __shared__ unsigned counts[CHANNELS * LEVELS];
    if (threadIdx.x < CHANNELS * LEVELS)
        counts[threadIdx.x] = 0;
    __syncthreads();

    constexpr size_t stride = LEVEL_SHARES * LEVEL_THREADS;
    size_t vectors = size / sizeof(ByteVector);
    for (size_t first = thread_in_grid(); first < vectors; first += IN_FLIGHT * stride) {
        ByteVector loaded[IN_FLIGHT];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++)
            loaded[k] = ((const ByteVector *)bytes)[FV_MIN(first + k * stride, vectors - 1)];
#pragma unroll
        for (int k = 0; k < IN_FLIGHT; k++) {
            if (first + k * stride >= vectors)
                continue;
            Turn<CHANNELS> turn(first + k * stride);
#pragma unroll
            for (int i = 0; i < VECTOR_BYTES; i++)
                atomicAdd(counts + turn.channel(i) * LEVELS + loaded[k].at(i), 1U);
        }
    }
    size_t leftover = vectors * sizeof(ByteVector) + thread_in_grid();
    if (leftover < size)
        atomicAdd(counts + leftover % CHANNELS * LEVELS + bytes[leftover], 1U);
    __syncthreads();

    int channel = threadIdx.x / LEVELS, level = threadIdx.x % LEVELS;
    if (channel < CHANNELS)
        shares[(channel * LEVEL_SHARES + blockIdx.x) * LEVELS + level] = counts[threadIdx.x];
}

bool suits_levels(FvImage src)
{
    size_t pixels = fv_pixel_count(src);
    return is_flat_bytes(src) && pixels >= LEAST_PIXELS && pixels <= UINT32_MAX;
}

void count_levels(FvStream *s, unsigned *shares, FvImage src)
{
    with_channels(src.channels, [&](auto channels) {
        launch_early<count_shares<channels()>, LEVEL_THREADS>(
            s, {dim3(LEVEL_SHARES), dim3(LEVEL_THREADS)}, shares, (const uint8_t *)src.data,
            fv_image_bytes(src));
    });
}
