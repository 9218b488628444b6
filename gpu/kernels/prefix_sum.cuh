/* Prefix sums (scans) within a warp and within a block. prefix_sum.cu has those over images. */
#pragma once

#include "gpu/runtime/prelude.cuh"

/* The sum of `value` over this lane and those before it. */
template <typename T> DEVICE T warp_prefix_sum(T value)
{
    for (unsigned reach = 1; reach < WARP; reach *= 2) {
        T before = __shfl_up_sync(ALL_LANES, value, reach);
        value += threadIdx.x % WARP >= reach ? before : 0;
    }
    return value;
}

template <typename T> struct Span {
    T start, total;
};

/* The sum of an integer over the threads before this one, and over the whole block, all of whose
 * THREADS call it. It is a barrier too. */
template <int THREADS, typename T> DEVICE Span<T> block_prefix_sum(T value)
{
    __shared__ T warp_sums[THREADS / WARP];
    unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    T through_lane = warp_prefix_sum(value);
    __syncthreads();
    if (lane == WARP - 1)
        warp_sums[warp] = through_lane;
    __syncthreads();
    T of_warp = lane < THREADS / WARP ? warp_sums[lane] : 0;
    T through_warp = warp_prefix_sum(of_warp);
    return {__shfl_sync(ALL_LANES, through_warp - of_warp, warp) + through_lane - value,
            __shfl_sync(ALL_LANES, through_warp, WARP - 1)};
}
