/* Where cell i of a line lies in shared memory. A gap after every 16 puts threads that each take 16
 * neighbors in different banks. */
#pragma once

#include "gpu/runtime/prelude.cuh"

static inline __host__ __device__ int skewed(int i)
{
    return i + (i >> 4);
}
