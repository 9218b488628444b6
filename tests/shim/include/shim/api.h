/* The runtime's functions. Any host thread may call them. */
#pragma once

#include "shim/floats.h"
#include "shim/types.h"

namespace shim
{
/* `call` is the kernel with its arguments. It is no std::function, whose header would take longer
 * to compile and to lint than most files of kernels do. */
cudaError_t launch(const cudaLaunchConfig_t &config, const void *kernel, void *call,
                   void (*run)(void *call), void (*destroy)(void *call));
cudaError_t set_attribute(const void *kernel, cudaFuncAttribute attribute, int value);
cudaError_t allocate_device(void **memory, size_t size, cudaMemPool_t pool);
cudaError_t allocate_pinned(void **memory, size_t size);
} // namespace shim

cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char *cudaGetErrorName(cudaError_t error);
const char *cudaGetErrorString(cudaError_t error);

cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest);
cudaError_t cudaRuntimeGetVersion(int *version);
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaDeviceSynchronize();

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, void (*function)(void *), void *context);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventDestroy(cudaEvent_t event);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end);

cudaError_t cudaFree(void *memory);
cudaError_t cudaFreeAsync(void *memory, cudaStream_t stream);
cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void *memory);
cudaError_t cudaMemGetInfo(size_t *available, size_t *total);
cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const cudaMemPoolProps *properties);
cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool);
cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device);
cudaError_t cudaMemPoolGetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void *value);
cudaError_t cudaMemsetAsync(void *dst, int value, size_t size, cudaStream_t stream = nullptr);
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream = nullptr);
cudaError_t cudaMemcpy2DAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream);

/* With one queue for all streams, these come down to the calls above, or to nothing. */
#define SHIM_CALL(declarator, formula) SHIM_FUNCTION(cudaError_t, declarator, formula)
/* NOLINTBEGIN(readability-named-parameter) */
SHIM_CALL(cudaSetDeviceFlags(unsigned), cudaSuccess)
SHIM_CALL(cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags),
          cudaStreamCreateWithPriority(stream, flags, 0))
SHIM_CALL(cudaStreamSynchronize(cudaStream_t), cudaDeviceSynchronize())
SHIM_CALL(cudaStreamQuery(cudaStream_t), cudaDeviceSynchronize())
SHIM_CALL(cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0), cudaSuccess)
SHIM_CALL(cudaEventCreate(cudaEvent_t *event), cudaEventCreateWithFlags(event, 0))
SHIM_CALL(cudaEventSynchronize(cudaEvent_t), cudaDeviceSynchronize())
SHIM_CALL(cudaEventQuery(cudaEvent_t), cudaDeviceSynchronize())
SHIM_CALL(cudaFreeHost(void *memory), cudaFree(memory))
SHIM_CALL(cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void *), cudaSuccess)
SHIM_CALL(cudaMemPoolTrimTo(cudaMemPool_t, size_t), cudaSuccess)
/* NOLINTEND(readability-named-parameter) */
#undef SHIM_CALL

inline cudaError_t cudaMemcpy(void *dst, const void *src, size_t size, cudaMemcpyKind kind)
{
    cudaError_t error = cudaMemcpyAsync(dst, src, size, kind);
    return error ? error : cudaDeviceSynchronize();
}

template <typename T> cudaError_t cudaMalloc(T **memory, size_t size)
{
    return shim::allocate_device((void **)memory, size, nullptr);
}

template <typename T> cudaError_t cudaMallocAsync(T **memory, size_t size, cudaStream_t /*stream*/)
{
    return cudaMalloc(memory, size);
}

template <typename T>
cudaError_t cudaMallocFromPoolAsync(T **memory, size_t size, cudaMemPool_t pool,
                                    cudaStream_t /*stream*/)
{
    return shim::allocate_device((void **)memory, size, pool);
}

template <typename T> cudaError_t cudaHostAlloc(T **memory, size_t size, unsigned /*flags*/)
{
    return shim::allocate_pinned((void **)memory, size);
}

template <typename Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute attribute, int value)
{
    return shim::set_attribute((const void *)kernel, attribute, value);
}

template <typename Kernel>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, Kernel * /*kernel*/)
{
    *attributes = {};
    return cudaSuccess;
}

template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel /*kernel*/,
                                                          int /*threads*/, size_t /*shared_bytes*/)
{
    *blocks = 2;
    return cudaSuccess;
}

template <typename... Parameters, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, void (*kernel)(Parameters...),
                               Arguments &&...arguments)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are parameters too */
    static_assert((sizeof(Parameters) + ... + 0) <= 32764, "a kernel's parameters are too large");
    auto bind = [kernel](Parameters... values) { return [=] { kernel(values...); }; };
    using Call = decltype(bind(arguments...));
    return shim::launch(
        *config, (const void *)kernel, new Call(bind(arguments...)),
        [](void *call) { (*(Call *)call)(); }, [](void *call) { delete (Call *)call; });
}
