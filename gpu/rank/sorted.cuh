/* Sorted lists in registers, and Batcher's odd-even merge for lists of any two lengths. All of it
 * unrolls into min and max instructions, and those whose results go unused are never emitted: so
 * taking a slice of a merge costs only what the slice needs. */
#pragma once

#include "gpu/prelude.cuh"

template <int COUNT> struct Sorted {
    float at[COUNT ? COUNT : 1];
};

/* COUNT elements from FIRST on, STEP apart. */
template <int FIRST, int COUNT, int STEP = 1, int LENGTH>
DEVICE Sorted<COUNT> slice(const Sorted<LENGTH> &list)
{
    Sorted<COUNT> part = {};
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        part.at[i] = list.at[FIRST + i * STEP];
    return part;
}

template <int A, int B> DEVICE Sorted<A + B> merge(const Sorted<A> &a, const Sorted<B> &b)
{
    if constexpr (A == 0) {
        return b;
    } else if constexpr (B == 0) {
        return a;
    } else if constexpr (A == 1 && B == 1) {
        return {{fminf(a.at[0], b.at[0]), fmaxf(a.at[0], b.at[0])}};
    } else {
        constexpr int ODDS = A / 2 + B / 2, EVENS = A + B - ODDS;
        Sorted<EVENS> even = merge(slice<0, (A + 1) / 2, 2>(a), slice<0, (B + 1) / 2, 2>(b));
        Sorted<ODDS> odd = merge(slice<1, A / 2, 2>(a), slice<1, B / 2, 2>(b));
        constexpr int PAIRS = EVENS == ODDS ? ODDS - 1 : ODDS;
        Sorted<A + B> merged;
        merged.at[0] = even.at[0];
        merged.at[A + B - 1] = EVENS == ODDS ? odd.at[ODDS - 1] : even.at[EVENS - 1];
#pragma unroll
        for (int i = 0; i < PAIRS; i++) {
            merged.at[2 * i + 1] = fminf(odd.at[i], even.at[i + 1]);
            merged.at[2 * i + 2] = fmaxf(odd.at[i], even.at[i + 1]);
        }
        return merged;
    }
}

template <int COUNT, int LENGTH>
DEVICE Sorted<COUNT * LENGTH> merge_all(const Sorted<LENGTH> *lists)
{
    if constexpr (COUNT == 1)
        return lists[0];
    else
        return merge(merge_all<COUNT / 2>(lists), merge_all<COUNT - COUNT / 2>(lists + COUNT / 2));
}

template <int COUNT> DEVICE Sorted<COUNT> sorted(const float *samples)
{
    if constexpr (COUNT == 1)
        return {{samples[0]}};
    else
        return merge(sorted<COUNT / 2>(samples), sorted<COUNT - COUNT / 2>(samples + COUNT / 2));
}

/* The median of two lists together, the first of which is longer by one. */
template <int COUNT> DEVICE float median_of(const Sorted<COUNT + 1> &a, const Sorted<COUNT> &b)
{
    /* Each way to take COUNT + 1 from their fronts ends at or above it, and one way ends on it. */
    float least = a.at[COUNT];
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        least = fminf(least, fmaxf(a.at[i], b.at[COUNT - 1 - i]));
    return least;
}
