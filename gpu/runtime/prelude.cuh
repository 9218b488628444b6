/* Comes first in every file of the CUDA back end, so that the shared formulas compile for the GPU.
 */
#pragma once

#include <cuda_runtime.h>

#define FV_FORMULA static inline __host__ __device__
#include "backend/backend.h"

#define DEVICE static __device__ __forceinline__

enum { WARP = 32 };
constexpr unsigned ALL_LANES = 0xffffffffU;

#if __CUDA_ARCH__ == 750
#define PROCESSOR_THREADS 1024
#elif __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ / 100 == 10
#define PROCESSOR_THREADS 2048
#else
#define PROCESSOR_THREADS 1536
#endif

/* Caps a kernel's registers so that `blocks` fit on a multiprocessor, or as many as it can hold. */
#define RESIDENT(threads, blocks) \
    __launch_bounds__(threads, FV_MIN(blocks, PROCESSOR_THREADS / (threads)))
