/* The GPU that the shim claims to be: an H100's limits, with few multiprocessors. */
#include "tests/shim/device.h"

static thread_local int chosen_gpu;

static int gpu_count()
{
    static const char *const text = getenv("FOVEA_SHIM_CARDS");
    return text ? (int)strtol(text, nullptr, 10) : 1;
}

static cudaError_t check_gpu(int gpu)
{
    return gpu >= 0 && gpu < gpu_count() ? cudaSuccess : shim::remember(cudaErrorInvalidDevice);
}

int shim::current_gpu()
{
    return chosen_gpu;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = gpu_count();
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    cudaError_t error = check_gpu(device);
    chosen_gpu = error ? chosen_gpu : device;
    return error;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device)
{
    *properties = {"CUDA shim",
                   shim::MEMORY_BYTES,
                   shim::DEFAULT_SHARED_BYTES,
                   shim::MAX_SHARED_BYTES,
                   shim::MAX_SHARED_BYTES + 1024,
                   9,
                   0,
                   4,
                   2048,
                   1};
    return check_gpu(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device)
{
    cudaDeviceProp gpu;
    cudaError_t error = cudaGetDeviceProperties(&gpu, device);
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
        *value = gpu.major;
        break;
    case cudaDevAttrComputeCapabilityMinor:
        *value = gpu.minor;
        break;
    case cudaDevAttrMultiProcessorCount:
        *value = gpu.multiProcessorCount;
        break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        *value = (int)gpu.sharedMemPerBlockOptin;
        break;
    case cudaDevAttrMemoryPoolsSupported:
        *value = gpu.memoryPoolsSupported;
        break;
    }
    return error;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *least, int *greatest)
{
    *least = 0;
    *greatest = -5;
    return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return cudaRuntimeGetVersion(version);
}
