/* What the kernels for 8-bit photos share. They see a row of interleaved pixels as plain bytes,
 * with a pixel's neighbors CHANNELS bytes away, and so move four samples with every access. A block
 * reads a strip of 512 bytes by a few rows, a thread one word of each row. */
#pragma once

#include "gpu/kernels/tiles.cuh"

enum { STRIP_THREADS = 128, STRIP_BYTES = 4 * STRIP_THREADS };

struct ByteRows {
    uint8_t *data;
    ptrdiff_t stride;
    int bytes, height; /* of a row, and how many */
};

static inline bool has_byte_rows(FvImage image)
{
    return image.type == FV_U8 && image.x_stride == image.channels && image.width < 1 << 28 &&
           (image.channels == 1 || (image.channels == 3 && image.c_stride == 1));
}

static inline bool suits_strips(FvImage dst, FvImage src, FvBorder border)
{
    return has_byte_rows(dst) && has_byte_rows(src) && border != FV_BORDER_ZERO;
}

static inline ByteRows byte_rows_of(FvImage image)
{
    int size = (int)fv_type_size(image.type);
    return {(uint8_t *)image.data, image.y_stride * size, image.width * image.channels * size,
            image.height};
}

static inline Tiling strips_of(ByteRows dst, int bytes, int rows)
{
    return tiling_of(fv_shape(dst.bytes, dst.height, 1, FV_U8), bytes, rows);
}

DEVICE bool is_aligned(const ByteRows &rows, unsigned to)
{
    return ((uintptr_t)rows.data | (uintptr_t)rows.stride) % to == 0;
}

/* The thread's word of ROWS rows, for a strip whose corner is at byte `left`, a multiple of 4, of
 * row `top`. Every thread of the block calls it, once. */
template <int CHANNELS, int ROWS>
DEVICE void load_strip(uint32_t (&words)[ROWS], const ByteRows &src, int left, int top,
                       FvBorder border)
{
    __shared__ ptrdiff_t row_starts[ROWS];
    if (threadIdx.x < ROWS)
        row_starts[threadIdx.x] = border_index(top + threadIdx.x, src.height, border) * src.stride;
    __syncthreads();

    int first = left + 4 * (int)threadIdx.x;
    if (first >= 0 && first + 4 <= src.bytes && is_aligned(src, 4)) {
        const uint8_t *column = src.data + first;
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            words[y] = __ldg((const uint32_t *)(column + row_starts[y]));
        return;
    }
    const uint8_t *columns[4];
#pragma unroll
    for (int k = 0; k < 4; k++) {
        int x = (first + k + STRIP_BYTES * CHANNELS) / CHANNELS - STRIP_BYTES; /* rounds down */
        int channel = first + k - x * CHANNELS;
        columns[k] = src.data + border_index(x, src.bytes / CHANNELS, border) * CHANNELS + channel;
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        words[y] = 0;
#pragma unroll
        for (int k = 0; k < 4; k++)
            words[y] += (uint32_t)__ldg(columns[k] + row_starts[y]) << 8 * k;
    }
}

/* Stores WORDS words from byte `left` of row y on, as far as dst reaches. `left` is a multiple of
 * their size. */
template <int WORDS>
DEVICE void store_words(const ByteRows &dst, int left, int y, const uint32_t (&words)[WORDS])
{
    struct alignas(4 * WORDS) Vector {
        uint32_t words[WORDS];
    };
    if (y >= dst.height || left >= dst.bytes)
        return;
    uint8_t *first = dst.data + y * dst.stride + left;
    if (left + 4 * WORDS <= dst.bytes && (uintptr_t)first % sizeof(Vector) == 0) {
        Vector vector;
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            vector.words[i] = words[i];
        *(Vector *)first = vector;
        return;
    }
#pragma unroll
    for (int i = 0; i < 4 * WORDS; i++)
        if (left + i < dst.bytes)
            first[i] = (uint8_t)(words[i / 4] >> i % 4 * 8);
}
