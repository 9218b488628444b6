/* One GPU: its context, its memory pool and what its streams share. Any thread may use it. */
#pragma once

#include "gpu/runtime/prelude.cuh"

struct DecoderPool;
struct KernelCache;

struct GpuDevice {
    FvDevice base;
    int ordinal;
    cudaDeviceProp properties;
    bool kernels_can_wait; /* its code was compiled for Hopper or later */
    size_t memory_limit;
    cudaMemPool_t pool;
    KernelCache *maps;
    DecoderPool *decoders;
};

static inline GpuDevice *gpu_device(FvDevice *device)
{
    return (GpuDevice *)device;
}

/* Makes the GPU current on this thread; anything that calls CUDA does so first. */
void gpu_use(const GpuDevice *device);

/* True for cudaSuccess. Any other result becomes the error: no memory, a lost device, or a bug. */
bool gpu_check(FvError *error, cudaError_t result, const char *doing);

FvDevice *gpu_open(const FvDeviceOptions *options, FvError *error);
void gpu_close(FvDevice *base);
void gpu_describe(FvDevice *base, FvDeviceInfo *info);
void gpu_warm_up(FvDevice *base);
void *gpu_host_alloc(FvDevice *base, size_t size);
void gpu_host_free(FvDevice *base, void *memory);
bool gpu_host_register(FvDevice *base, void *memory, size_t size);
void gpu_host_unregister(FvDevice *base, void *memory);
