/* The one way to start a kernel, which is what lets the tests run kernels without a GPU. */
#pragma once

#include "gpu/runtime/stream.cuh"

/* Enough blocks of `threads` to have a thread for each of `count` things. */
static inline Grid grid_for(size_t count, unsigned threads = 256)
{
    return {dim3((unsigned)FV_DIV_UP(count, threads)), dim3(threads)};
}

DEVICE size_t thread_in_grid()
{
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

/* The block's dynamic shared memory, aligned to 16 bytes. */
template <typename T> DEVICE T *shared_memory()
{
    extern __shared__ __align__(16) unsigned char dynamic_shared[];
    return (T *)dynamic_shared;
}

static inline size_t shared_memory_limit(FvStream *s)
{
    return gpu_properties(s).sharedMemPerBlockOptin;
}

/* Does nothing once the job has failed. A kernel with more than 48 KiB of dynamic shared memory
 * must have no static. */
template <typename... Parameters, typename... Arguments>
static void launch(FvStream *s, void (*kernel)(Parameters...), Grid grid,
                   const Arguments &...arguments)
{
    if (fv_failed(s->error))
        return;
    cudaLaunchConfig_t config = {};
    config.gridDim = grid.blocks;
    config.blockDim = grid.threads;
    config.dynamicSmemBytes = grid.shared_bytes;
    config.stream = gpu_handle(s);
    cudaLaunchAttribute early = {};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    config.attrs = &early;
    config.numAttrs = grid.starts_early;
    /* Always the most: another thread may be about to launch the same kernel with more. */
    if (grid.shared_bytes > 48 * FV_KIB)
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             (int)shared_memory_limit(s));
    gpu_check(s, cudaLaunchKernelEx(&config, kernel, arguments...), "starting a kernel");
}
