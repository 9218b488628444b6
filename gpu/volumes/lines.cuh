/* What the passes of a convolution by FFT share. A line has `outer` x `middle` x 16 points, and
 * goes through one stage for each factor, in place: forward by decimation in frequency, and back by
 * the same stages in reverse. Nothing is ever put in order. The outer and the inner stage take
 * their points from memory, or leave them there, so that a line crosses shared memory at most
 * twice. */
#pragma once

#include "gpu/volumes/volumes.cuh"

#include "gpu/fft/butterfly.cuh"
#include "gpu/kernels/skew.cuh"
#include "gpu/runtime/launch.cuh"

enum { INNER = 16, PITCH = INNER + 1 };

struct Factors {
    int length, outer, middle_bits;
};

static inline Factors factors_of(int length)
{
    Factors factors = {length, length / INNER, 0};
    for (; factors.outer > INNER; factors.outer /= 2)
        factors.middle_bits++;
    return factors;
}

template <typename Body> DEVICE void with_outer_radix(int radix, Body body)
{
    with_radix<16, 15, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1>(radix, body);
}

template <int RADIX> DEVICE void inverse_butterfly(float2 (&points)[RADIX])
{
#pragma unroll
    for (int r = 0; r < RADIX; r++)
        points[r] = conjugate_of(points[r]);
    butterfly(points);
#pragma unroll
    for (int r = 0; r < RADIX; r++)
        points[r] = conjugate_of(points[r]);
}

/* Multiplies point r by turn^r. Four chains of powers keep the rounding errors and the registers
 * few. With TWISTED, all get the factor `twist` too. */
template <bool TWISTED = false, int RADIX>
DEVICE void turn_points(float2 (&points)[RADIX], float2 turn, float2 twist = {})
{
    float2 square = turn * turn, fourth = square * square;
    float2 powers[4] = {twist, TWISTED ? twist * turn : turn, TWISTED ? twist * square : square};
    powers[3] = powers[1] * square;
#pragma unroll
    for (int r = TWISTED ? 0 : 1; r < RADIX; r++) {
        if (r >= 4)
            powers[r % 4] = !TWISTED && r == 4 ? fourth : powers[r % 4] * fourth;
        points[r] = points[r] * powers[r % 4];
    }
}

/* The butterflies of one thread: `count` of them, `step` cells apart, whose points lie `span`
 * apart.
 */
struct MiddleStage {
    float2 *first;
    int count, step, span;
    float2 turn;
};

template <int RADIX, bool INVERSE> DEVICE void middle_butterflies(const MiddleStage &stage)
{
    float2 *cell = stage.first;
#pragma unroll 2
    for (int i = 0; i < stage.count; i++, cell += stage.step) {
        float2 points[RADIX];
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            points[r] = cell[r * stage.span];
        if (INVERSE) {
            turn_points(points, conjugate_of(stage.turn));
            inverse_butterfly(points);
        } else {
            butterfly(points);
            turn_points(points, stage.turn);
        }
#pragma unroll
        for (int r = 0; r < RADIX; r++)
            cell[r * stage.span] = points[r];
    }
}

/* With a barrier before and after. `slot` is the thread's number among the `slots`, a multiple of
 * 16, that share `blocks` runs of middle x 16 points. Those lie `stride` cells apart. */
template <bool INVERSE>
DEVICE void middle_stage(float2 *cells, int stride, int blocks, int slot, int slots, int bits)
{
    __syncthreads();
    if (bits == 0)
        return;
    int point = slot % INNER, block = slot / INNER, groups = slots / INNER;
    MiddleStage stage = {cells + ((block * PITCH << bits) + point) * stride,
                         (blocks - block + groups - 1) >> (__ffs(groups) - 1),
                         (groups * PITCH << bits) * stride, PITCH * stride,
                         clockwise((float)point / (float)(INNER / 2 << bits))};
    with_radix<2, 4, 8>(
        1 << bits, [&](auto radix) { middle_butterflies<decltype(radix)::value, INVERSE>(stage); });
    __syncthreads();
}
