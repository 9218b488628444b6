/* Stands in for the CUDA toolkit's header, so that g++ compiles gpu/ and its kernels run on the
 * host. docs/testing.md says what this catches and what it cannot. */
#pragma once

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
/* One thread runs every block in turn, so its thread-local storage is the block's shared memory. */
#define __shared__ thread_local

#include "shim/api.h"
#include "shim/atomics.h"
#include "shim/collectives.h"
#include "shim/floats.h"
#include "shim/integers.h"
#include "shim/vectors.h"

/* Last, since the standard library's headers spell an attribute this way. */
#define __noinline__
