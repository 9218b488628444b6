/* The card that the shim claims to be: an H100's limits, with few multiprocessors. */
#include "tests/shim/device.h"

static thread_local int chosen_card;

static int card_count()
{
    static const char *const text = getenv("FOVEA_SHIM_CARDS");
    return text ? (int)strtol(text, nullptr, 10) : 1;
}

static cudaError_t check_card(int card)
{
    return card >= 0 && card < card_count() ? cudaSuccess : shim::remember(cudaErrorInvalidDevice);
}

int shim::current_card()
{
    return chosen_card;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = card_count();
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    cudaError_t error = check_card(device);
    chosen_card = error ? chosen_card : device;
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
    return check_card(device);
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
