/* Transforms of whole lines in shared memory, for the lengths on the ladder and their halves. They
 * need no plan and no table, so a size never seen before costs nothing extra.
 *
 * A line of n points has n / 16 threads, and threadIdx.y picks the line. Decimation in frequency
 * works in place: the odd factor first, then powers of two, and last a radix of 16, in which each
 * thread holds one butterfly and so can write it back in natural order. */
#pragma once

#include "gpu/fft/butterfly.cuh"
#include "gpu/runtime/launch.cuh"

enum { LAST_RADIX = 16, LINE_THREADS = 576, LONGEST_LINE = LINE_THREADS * LAST_RADIX };

struct Lines {
    int length, pitch;
    int stage_count, radices[3]; /* before the last */
};

/* Where point i of a line lies. The gaps spread a thread's 16 neighbors over the banks. */
static inline __host__ __device__ int padded(int i)
{
    return i + (i >> 4);
}

/* For blocks of `count` lines, a power of two. The pitch puts the same point of each line in
 * another bank, so that columns can be loaded side by side. */
static inline Lines lines_of(int length, int count)
{
    Lines lines = {length, FV_ROUND_UP(padded(length), 16) + FV_MAX(16 / count, 1), 0, {}};
    int bits = __builtin_ctz(length / LAST_RADIX), odd = length / LAST_RADIX >> bits;
    if (odd > 1)
        lines.radices[lines.stage_count++] = odd;
    for (int stages = FV_DIV_UP(bits, 4); stages > 0; stages--) {
        lines.radices[lines.stage_count++] = 1 << bits / stages;
        bits -= bits / stages;
    }
    return lines;
}

/* Splits each block of RADIX * span points into RADIX transforms of `span` points. */
template <int RADIX> DEVICE void split_blocks(float2 *line, int length, int span)
{
    int stride = padded(span);
    for (int b = threadIdx.x; b < length / RADIX; b += blockDim.x) {
        int j = b & (span - 1);
        float2 *first = line + padded((b - j) * RADIX + j);
        float2 points[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            points[r] = first[r * stride];
        butterfly(points);

        /* Powers by halving keep the rounding errors from piling up. */
        float2 twiddles[RADIX];
        twiddles[1] = clockwise(j * (2.0f / RADIX) / span);
        first[0] = points[0];
#pragma unroll
        for (int r = 1; r < RADIX; r++) {
            if (r > 1)
                twiddles[r] = twiddles[r / 2] * twiddles[r - r / 2];
            first[r * stride] = points[r] * twiddles[r];
        }
    }
}

DEVICE void run_stage(float2 *line, int length, int radix, int span)
{
    switch (radix) {
    case 2:
        return split_blocks<2>(line, length, span);
    case 3:
        return split_blocks<3>(line, length, span);
    case 4:
        return split_blocks<4>(line, length, span);
    case 5:
        return split_blocks<5>(line, length, span);
    case 7:
        return split_blocks<7>(line, length, span);
    case 8:
        return split_blocks<8>(line, length, span);
    case 9:
        return split_blocks<9>(line, length, span);
    default:
        return split_blocks<16>(line, length, span);
    }
}

/* The forward transform of the block's lines, with a barrier before and after. */
DEVICE void transform_lines(float2 *cells, const Lines &lines)
{
    float2 *line = cells + threadIdx.y * lines.pitch;
    /* The thread's last butterfly has its stages' digits in the reverse order of its frequency. */
    int span = lines.length, position = threadIdx.x * LAST_RADIX, frequency = 0, weight = 1;
    __syncthreads();
#pragma unroll 1
    for (int stage = 0; stage < lines.stage_count; stage++) {
        int radix = lines.radices[stage];
        span /= radix;
        run_stage(line, lines.length, radix, span);
        frequency += (position >> (__ffs(span) - 1)) * weight;
        position &= span - 1;
        weight *= radix;
        __syncthreads();
    }

    float2 points[LAST_RADIX];
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        points[r] = line[padded(threadIdx.x * LAST_RADIX) + r];
    butterfly(points);
    __syncthreads();
#pragma unroll
    for (int r = 0; r < LAST_RADIX; r++)
        line[padded(frequency + r * weight)] = points[r];
    __syncthreads();
}

static inline size_t bytes_for_lines(int length, int count)
{
    return sizeof(float2) * count * lines_of(length, count).pitch;
}

static inline bool lines_fit(FvStream *s, int length, int count)
{
    return length <= LONGEST_LINE / count &&
           bytes_for_lines(length, count) <= shared_memory_limit(s);
}

/* As many lines to a block as give it about four warps, and at least `fewest` where they fit. */
static inline Grid grid_for_lines(FvStream *s, size_t line_count, int length, int fewest)
{
    int count = 1;
    while ((count < fewest || count * length / LAST_RADIX <= 2 * WARP) &&
           lines_fit(s, length, 2 * count))
        count *= 2;
    return {dim3((unsigned)FV_DIV_UP(line_count, count)), dim3(length / LAST_RADIX, count),
            bytes_for_lines(length, count)};
}
