/* The GPU that the shim claims to be: a real model's limits, with few multiprocessors. */
#include "tests/shim/device.h"

#include <string.h>

static thread_local int chosen_gpu;

static const shim::Model &find_model(const char *name)
{
    static const shim::Model models[] = {
        {"H100", 9, 0, 2048, shim::MAX_SHARED_BYTES},
        {"L4", 8, 9, 1536, 99 << 10},
        {"T4", 7, 5, 1024, 64 << 10},
    };
    for (const shim::Model &model : models)
        if (!name || strcmp(name, model.name) == 0)
            return model;
    shim::fault("FOVEA_SHIM_MODEL is none of H100, L4 and T4");
}

const shim::Model &shim::model()
{
    static const Model &chosen = find_model(getenv("FOVEA_SHIM_MODEL"));
    return chosen;
}

static int gpu_count()
{
    static const char *const text = getenv("FOVEA_SHIM_GPUS");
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
    const shim::Model &model = shim::model();
    *properties = {"CUDA shim",
                   shim::MEMORY_BYTES,
                   shim::DEFAULT_SHARED_BYTES,
                   model.shared_bytes,
                   model.shared_bytes + (model.major >= 8 ? 1024 : 0),
                   model.major,
                   model.minor,
                   4,
                   model.threads_a_processor,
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
