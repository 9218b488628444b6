/* The scan within a warp, on which each kernel builds the one that it needs over a block. */
#pragma once

#include "gpu/prelude.cuh"

/* The sum of `value` over this lane and those before it. */
template <typename T> DEVICE T running_sum(T value)
{
    for (unsigned reach = 1; reach < WARP; reach *= 2) {
        T before = __shfl_up_sync(ALL_LANES, value, reach);
        value += threadIdx.x % WARP >= reach ? before : 0;
    }
    return value;
}
