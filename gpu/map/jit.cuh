/* The JIT: turns a map's source into a kernel. Any thread may call it. */
#pragma once

#include "gpu/map/arguments.cuh"
#include "gpu/runtime/device.cuh"

using MapKernel = void (*)(MapArguments);

/* As 100 * major + minor; 0 where there is no compiler. The first call loads it. */
int compiler_version();

/* Takes a tenth of a second or more. The kernel lasts as long as the process. NULL on failure. */
MapKernel compile_map(const GpuDevice *device, const char *source);
