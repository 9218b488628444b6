/* How often each of the 256 levels occurs in each channel of a gapless 8-bit image. Histograms
 * and moments follow from that, with no arithmetic on the samples. */
#pragma once

#include "gpu/runtime/stream.cuh"

enum { LEVELS = 256, LEVEL_SHARES = 128, LEVEL_THREADS = 1024 };

bool suits_levels(FvImage src);
/* `shares` has room for LEVEL_SHARES * channels * LEVELS counts. */
void count_levels(FvStream *s, unsigned *shares, FvImage src);

/* For a block of LEVEL_THREADS for each channel: the count of the level threadIdx.x, and 0 in the
 * threads past the levels. */
DEVICE unsigned joined_level(const unsigned *shares)
{
    enum { GROUPS = LEVEL_THREADS / LEVELS };
    __shared__ unsigned of_group[LEVEL_THREADS];
    const unsigned *own = shares + blockIdx.x * LEVEL_SHARES * LEVELS + threadIdx.x;
    unsigned count = 0;
#pragma unroll
    for (int share = 0; share < LEVEL_SHARES; share += GROUPS)
        count += own[share * LEVELS];
    of_group[threadIdx.x] = count;
    __syncthreads();
    if (threadIdx.x >= LEVELS)
        return 0;
    for (int group = 1; group < GROUPS; group++)
        count += of_group[group * LEVELS + threadIdx.x];
    return count;
}
