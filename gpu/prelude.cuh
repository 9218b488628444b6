/* Comes first in every file of the CUDA back end, so that core's formulas compile for the card. */
#pragma once

#include <cuda_runtime.h>

#define FV_FORMULA static inline __host__ __device__
#include "core/backend.h"

#define DEVICE static __device__ __forceinline__

enum { WARP = 32 };
constexpr unsigned ALL_LANES = 0xffffffffU;
