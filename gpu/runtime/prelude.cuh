/* Comes first in every file of the CUDA back end, so that core's formulas compile for the GPU. */
#pragma once

#include <cuda_runtime.h>

#define FV_FORMULA static inline __host__ __device__
#include "backend/backend.h"

#define DEVICE static __device__ __forceinline__

enum { WARP = 32 };
constexpr unsigned ALL_LANES = 0xffffffffU;

/* Caps a kernel's registers so that `blocks` fit on a multiprocessor, or as many as Turing holds.
 */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 750
#define RESIDENT(threads, blocks) __launch_bounds__(threads, FV_MIN(blocks, 1024 / (threads)))
#else
#define RESIDENT(threads, blocks) __launch_bounds__(threads, blocks)
#endif
