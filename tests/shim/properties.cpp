/* The card that the shim claims to be: an H100's limits, with few multiprocessors. */
#include "tests/shim/device.h"

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return device == 0 ? cudaSuccess : shim::remember(cudaErrorInvalidDevice);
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
    return cudaSetDevice(device);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device)
{
    cudaDeviceProp card;
    cudaError_t error = cudaGetDeviceProperties(&card, device);
    switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
        *value = card.major;
        break;
    case cudaDevAttrComputeCapabilityMinor:
        *value = card.minor;
        break;
    case cudaDevAttrMultiProcessorCount:
        *value = card.multiProcessorCount;
        break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
        *value = (int)card.sharedMemPerBlockOptin;
        break;
    case cudaDevAttrMemoryPoolsSupported:
        *value = card.memoryPoolsSupported;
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
