/* Forward transforms of 2 to 16 points in registers, in place and in natural order. */
#pragma once

#include "gpu/fft/complex.cuh"

#include <type_traits>

/* e^(-2 pi i k / RADIX) for each k, worked out by the compiler. */
template <int RADIX> struct Roots {
    float cosines[RADIX] = {}, sines[RADIX] = {};

    constexpr __host__ __device__ Roots()
    {
        for (int k = 0; k < RADIX; k++) {
            double angle = -2 * FV_PI * k / RADIX, term = 1, series[4] = {};
            for (int power = 0; power < 48; power++) {
                series[power % 4] += term;
                term *= angle / (power + 1);
            }
            cosines[k] = (float)(series[0] - series[2]);
            sines[k] = (float)(series[1] - series[3]);
        }
    }
};

/* An odd radix pairs each point with its mirror, which leaves only real factors. */
template <int RADIX> DEVICE void odd_butterfly(float2 (&points)[RADIX])
{
    constexpr int HALF = RADIX / 2;
    constexpr Roots<RADIX> roots;
    float2 first = points[0], sums[HALF], differences[HALF];
#pragma unroll
    for (int n = 1; n <= HALF; n++) {
        sums[n - 1] = points[n] + points[RADIX - n];
        differences[n - 1] = times_minus_i(points[RADIX - n] - points[n]);
        points[0] = points[0] + sums[n - 1];
    }
#pragma unroll
    for (int k = 1; k <= HALF; k++) {
        float2 even = first + sums[0] * roots.cosines[k], odd = differences[0] * roots.sines[k];
#pragma unroll
        for (int n = 2; n <= HALF; n++) {
            even = even + sums[n - 1] * roots.cosines[n * k % RADIX];
            odd = odd + differences[n - 1] * roots.sines[n * k % RADIX];
        }
        points[k] = even + odd;
        points[RADIX - k] = even - odd;
    }
}

template <int RADIX> DEVICE void butterfly(float2 (&points)[RADIX]);

/* Good and Thomas's prime-factor algorithm: A and B share no factor, so there are no twiddles. */
template <int A, int B> DEVICE void coprime_butterfly(float2 (&points)[A * B])
{
    float2 columns[B][A], rows[A][B];
#pragma unroll
    for (int b = 0; b < B; b++) {
#pragma unroll
        for (int a = 0; a < A; a++)
            columns[b][a] = points[(a * B + b * A) % (A * B)];
        butterfly(columns[b]);
    }
#pragma unroll
    for (int a = 0; a < A; a++) {
#pragma unroll
        for (int b = 0; b < B; b++)
            rows[a][b] = columns[b][a];
        butterfly(rows[a]);
    }
#pragma unroll
    for (int k = 0; k < A * B; k++)
        points[k] = rows[k % A][k % B];
}

template <int RADIX> DEVICE void butterfly(float2 (&points)[RADIX])
{
    constexpr int TWOS = RADIX & -RADIX;
    if constexpr (RADIX == 15) {
        coprime_butterfly<3, 5>(points);
    } else if constexpr (TWOS > 1 && TWOS < RADIX) {
        coprime_butterfly<TWOS, RADIX / TWOS>(points);
    } else if constexpr (TWOS > 1) {
        constexpr int HALF = RADIX / 2;
        constexpr Roots<RADIX> roots;
        float2 evens[HALF], odds[HALF];
#pragma unroll
        for (int n = 0; n < HALF; n++) {
            evens[n] = points[2 * n];
            odds[n] = points[2 * n + 1];
        }
        butterfly(evens);
        butterfly(odds);
#pragma unroll
        for (int k = 0; k < HALF; k++) {
            float2 turned = k == 0 ? odds[k]
                            : 2 * k == HALF
                                ? times_minus_i(odds[k])
                                : odds[k] * make_float2(roots.cosines[k], roots.sines[k]);
            points[k] = evens[k] + turned;
            points[k + HALF] = evens[k] - turned;
        }
    } else if constexpr (RADIX > 1) {
        odd_butterfly(points);
    }
}

/* Multiplies point r by the r-th power of `first`. Powers by halving keep the rounding errors from
 * piling up. */
template <int RADIX> DEVICE void twiddle(float2 (&points)[RADIX], float2 first)
{
    float2 powers[RADIX];
#pragma unroll
    for (int r = 1; r < RADIX; r++) {
        powers[r] = r == 1 ? first : powers[r / 2] * powers[r - r / 2];
        points[r] = points[r] * powers[r];
    }
}

/* Calls `body` with `radix` as a constant. It is one of those listed. */
template <int RADIX, int... OTHERS, typename Body> DEVICE void with_radix(int radix, Body body)
{
    if (sizeof...(OTHERS) == 0 || radix == RADIX)
        body(std::integral_constant<int, RADIX>());
    else if constexpr (sizeof...(OTHERS) > 0)
        with_radix<OTHERS...>(radix, body);
}
