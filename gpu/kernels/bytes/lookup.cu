/* Tables from bytes to bytes. Each block works out all 256 entries of each channel in shared
 * memory, and then takes many vectors through them. Bound by memory. */
#include "gpu/kernels/bytes/bytes.cuh"
#include "gpu/kernels/bytes/flat.cuh"
#include "gpu/kernels/samples.cuh"

#include "backend/formulas/lookup.h"

enum { THREADS = 256, LEVELS = 256, IN_FLIGHT = 4 };

struct ByteLookup {
    uint8_t *dst;
    const uint8_t *src;
    size_t size;   /* of dst */
    FvTable table; /* its first channel */
    ptrdiff_t table_stride;
};

/* The samples for one vector of dst. A gray src gives each of its samples to all channels. */
template <int CHANNELS, bool IS_GRAY>
DEVICE ByteVector levels_for(const uint8_t *src, size_t vector)
{
    if (!IS_GRAY)
        return ((const ByteVector *)src)[vector];
    size_t first = vector * VECTOR_BYTES;
    ByteVector spread;
#pragma unroll
    for (int i = 0; i < VECTOR_BYTES / 4; i++) {
        unsigned start = first % CHANNELS + 4 * i; /* a word spans two pixels at most */
        const uint8_t *pixel = src + first / CHANNELS + start / CHANNELS;
        unsigned selector = CHANNELS == 4 ? 0 : 0x4444000 >> 4 * (start % CHANNELS);
        spread.words[i] = __byte_perm(pixel[0], pixel[CHANNELS != 4], selector);
    }
    return spread;
}

template <int CHANNELS, bool IS_GRAY>
static __global__ void __launch_bounds__(THREADS) look_up_bytes(ByteLookup job)
{
    static_assert((int)THREADS == (int)LEVELS);
    __shared__ uint8_t entries[CHANNELS][LEVELS];
    size_t vectors = job.size / VECTOR_BYTES;
    size_t first = (size_t)blockIdx.x * THREADS * IN_FLIGHT + threadIdx.x;
    ByteVector levels[IN_FLIGHT];
#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++)
        levels[k] =
            levels_for<CHANNELS, IS_GRAY>(job.src, FV_MIN(first + k * THREADS, vectors - 1));
    for (int c = 0; c < CHANNELS; c++, job.table.entries += job.table_stride)
        store(&entries[c][threadIdx.x], fv_look_up(&job.table, fv_from_u8((uint8_t)threadIdx.x)));
    __syncthreads();

#pragma unroll
    for (int k = 0; k < IN_FLIGHT; k++) {
        Turn<CHANNELS> turn(first + k * THREADS);
        ByteVector found = {};
#pragma unroll
        for (int i = 0; i < VECTOR_BYTES; i++)
            found.words[i / 4] += (uint32_t)entries[turn.channel(i)][levels[k].at(i)] << i % 4 * 8;
        if (first + k * THREADS < vectors)
            ((ByteVector *)job.dst)[first + k * THREADS] = found;
    }
    size_t leftover = vectors * VECTOR_BYTES + thread_in_grid();
    if (leftover < job.size)
        job.dst[leftover] =
            entries[leftover % CHANNELS][job.src[IS_GRAY ? leftover / CHANNELS : leftover]];
}

bool lookup_on_bytes(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain)
{
    bool is_gray = dst.channels > 1 && src.c_stride == 0;
    size_t size = fv_image_bytes(dst);
    if (!is_flat_bytes(dst) || !is_flat_bytes(is_gray ? fv_channel(src, 0) : src) ||
        size < VECTOR_BYTES)
        return false;
    ByteLookup job = {(uint8_t *)dst.data, (const uint8_t *)src.data, size,
                      fv_table_of(table, domain), table.c_stride};
    /* With one table for all, the channels need not be told apart. */
    with_channels(table.c_stride || is_gray ? dst.channels : 1, [&](auto channels) {
        constexpr int CHANNELS = channels();
        launch(s, is_gray ? look_up_bytes<CHANNELS, CHANNELS != 1> : look_up_bytes<CHANNELS, false>,
               grid_for(FV_DIV_UP(size / VECTOR_BYTES, IN_FLIGHT), THREADS), job);
    });
    return true;
}
