/* The kernel cache: a device's compiled maps, and the thread that compiles those that are worth it.
 * Any thread may use it. It keeps a bounded number of kernels for good; once it is full, new maps
 * are interpreted.
 */
#pragma once

#include "gpu/map/jit.cuh"
#include "gpu/map/signature.cuh"

/* NULL without memory. */
KernelCache *kernel_cache_create(const GpuDevice *device, FvCompiling policy);
void kernel_cache_destroy(KernelCache *cache); /* takes NULL */

/* False where a map of so many pixels is sure to be interpreted. */
bool kernel_cache_considers(const KernelCache *cache, size_t pixels);
/* The signature's kernel. While there is none, the pixels count toward its being compiled. */
MapKernel kernel_cache_find(KernelCache *cache, const Signature &signature, size_t pixels);

int kernel_cache_compiler_version(const KernelCache *cache); /* 0 where it compiles nothing */
void kernel_cache_describe(KernelCache *cache, FvDeviceInfo *info);
