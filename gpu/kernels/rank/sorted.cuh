/* Sorted lists in registers, and Batcher's odd-even merge for lists of any two lengths. All of it
 * unrolls into min and max instructions, and those whose results go unused are never emitted: so
 * taking a slice of a merge costs only what the slice needs. */
#pragma once

#include "gpu/runtime/prelude.cuh"

/* Two unsigned 16-bit keys, each sorted on its own. */
struct TwoHalves {
    uint32_t bits;
};

DEVICE float lesser(float a, float b)
{
    return fminf(a, b);
}

DEVICE float greater(float a, float b)
{
    return fmaxf(a, b);
}

DEVICE TwoHalves lesser(TwoHalves a, TwoHalves b)
{
    return {__vminu2(a.bits, b.bits)};
}

DEVICE TwoHalves greater(TwoHalves a, TwoHalves b)
{
    return {__vmaxu2(a.bits, b.bits)};
}

template <typename T, int COUNT> struct Sorted {
    T at[COUNT + !COUNT]; /* C++ has no empty arrays */
};

/* COUNT elements from FIRST on, STEP apart. */
template <int FIRST, int COUNT, int STEP = 1, typename T, int LENGTH>
DEVICE Sorted<T, COUNT> slice(const Sorted<T, LENGTH> &list)
{
    Sorted<T, COUNT> part = {};
    if constexpr (COUNT > 0) {
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            part.at[i] = list.at[FIRST + i * STEP];
    }
    return part;
}

template <typename T, int A, int B>
DEVICE Sorted<T, A + B> merge(const Sorted<T, A> &a, const Sorted<T, B> &b)
{
    if constexpr (A == 0) {
        return b;
    } else if constexpr (B == 0) {
        return a;
    } else if constexpr (A == 1 && B == 1) {
        return {{lesser(a.at[0], b.at[0]), greater(a.at[0], b.at[0])}};
    } else {
        constexpr int ODDS = A / 2 + B / 2, EVENS = A + B - ODDS;
        auto even = merge(slice<0, (A + 1) / 2, 2>(a), slice<0, (B + 1) / 2, 2>(b));
        auto odd = merge(slice<1, A / 2, 2>(a), slice<1, B / 2, 2>(b));
        constexpr int PAIRS = EVENS == ODDS ? ODDS - 1 : ODDS;
        Sorted<T, A + B> merged;
        merged.at[0] = even.at[0];
        merged.at[A + B - 1] = EVENS == ODDS ? odd.at[ODDS - 1] : even.at[EVENS - 1];
#pragma unroll
        for (int i = 0; i < PAIRS; i++) {
            merged.at[2 * i + 1] = lesser(odd.at[i], even.at[i + 1]);
            merged.at[2 * i + 2] = greater(odd.at[i], even.at[i + 1]);
        }
        return merged;
    }
}

template <int COUNT, typename T, int LENGTH>
DEVICE Sorted<T, COUNT * LENGTH> merge_all(const Sorted<T, LENGTH> *lists)
{
    if constexpr (COUNT == 1)
        return lists[0];
    else
        return merge(merge_all<COUNT / 2>(lists), merge_all<COUNT - COUNT / 2>(lists + COUNT / 2));
}

template <int COUNT, typename T> DEVICE Sorted<T, COUNT> sorted(const T *samples)
{
    if constexpr (COUNT == 1)
        return {{samples[0]}};
    else
        return merge(sorted<COUNT / 2>(samples), sorted<COUNT - COUNT / 2>(samples + COUNT / 2));
}
