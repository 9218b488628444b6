#include "gpu/runtime/device.cuh"

#include "gpu/map/kernel_cache.cuh"
#include "gpu/video/decoders.cuh"

#include <stdio.h>
#include <stdlib.h>

/* The pool grows by this much at a time, and wants its limit to be a multiple of it. */
constexpr size_t POOL_GRAIN = 32 * FV_MIB;
constexpr size_t WARM_POOL_BYTES = FV_GIB;

void gpu_use(const GpuDevice *device)
{
    cudaSetDevice(device->ordinal);
}

/* After some errors, every call in the context fails. A query that waits for nothing shows it. */
static bool is_context_lost()
{
    cudaError_t result = cudaStreamQuery(nullptr);
    cudaGetLastError();
    return result != cudaSuccess && result != cudaErrorNotReady;
}

bool gpu_check(FvError *error, cudaError_t result, const char *doing)
{
    if (result == cudaSuccess)
        return true;
    cudaGetLastError(); /* or a library would take it for its own */
    const char *reason = cudaGetErrorString(result);
    if (result == cudaErrorMemoryAllocation)
        return fv_fail(error, FV_OUT_OF_MEMORY,
                       "The GPU ran out of memory while %s. Try again, or send a smaller image.",
                       doing);
    if (is_context_lost())
        return fv_fail(error, FV_DEVICE_LOST,
                       "The GPU failed while %s (%s). Try again once the daemon has restarted.",
                       doing, reason);
    return fv_fail(error, FV_INTERNAL, "CUDA failed while %s: %s.", doing, reason);
}

static bool find_gpu(GpuDevice *device, FvError *error)
{
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);
    if (result == cudaErrorInsufficientDriver)
        return fv_fail(error, FV_UNSUPPORTED, "there is no NVIDIA driver for CUDA %d or later",
                       CUDART_VERSION / 1000);
    if (result != cudaSuccess)
        return fv_fail(error, FV_UNSUPPORTED, "%s", cudaGetErrorString(result));
    if (device->ordinal >= count)
        return fv_fail(error, FV_UNSUPPORTED, "there is no GPU %d: this machine has %d, from 0",
                       device->ordinal, count);
    result = cudaSetDevice(device->ordinal);
    if (result == cudaErrorMemoryAllocation)
        return fv_fail(error, FV_OUT_OF_MEMORY,
                       "GPU %d has no room for another process; stop one of those that nvidia-smi "
                       "lists, or choose another GPU",
                       device->ordinal);
    if (result != cudaSuccess)
        return fv_fail(error, FV_INTERNAL, "CUDA failed while opening the GPU: %s.",
                       cudaGetErrorString(result));
    return gpu_check(error, cudaGetDeviceProperties(&device->properties, device->ordinal),
                     "reading the GPU's properties");
}

static __global__ void do_nothing()
{
}

static bool has_code_for_gpu(GpuDevice *device, FvError *error)
{
    cudaFuncAttributes code = {};
    if (cudaFuncGetAttributes(&code, do_nothing) == cudaSuccess) {
        device->kernels_can_wait = code.ptxVersion >= 90;
        return true;
    }
    const cudaDeviceProp &gpu = device->properties;
    return fv_fail(error, FV_UNSUPPORTED,
                   "this build has no code for the %s; build with -DCMAKE_CUDA_ARCHITECTURES=%d%d",
                   gpu.name, gpu.major, gpu.minor);
}

static bool create_pool(GpuDevice *device, size_t wanted, FvError *error)
{
    size_t available = 0, total = 0;
    if (!gpu_check(error, cudaMemGetInfo(&available, &total), "measuring the GPU's memory"))
        return false;
    size_t limit = wanted ? FV_MIN(wanted, available) : available / 10 * 8;
    device->memory_limit = FV_MAX(limit / POOL_GRAIN, 1) * POOL_GRAIN;

    cudaMemPoolProps settings = {};
    settings.allocType = cudaMemAllocationTypePinned;
    settings.location.type = cudaMemLocationTypeDevice;
    settings.location.id = device->ordinal;
    settings.maxSize = device->memory_limit - fv_video_memory(device->memory_limit);
    if (!gpu_check(error, cudaMemPoolCreate(&device->pool, &settings), "making the memory pool"))
        return false;

    /* Keep freed memory, and never make a short job wait for a block that a long one will free. */
    uint64_t keep_all = UINT64_MAX;
    int never = 0;
    cudaMemPoolSetAttribute(device->pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
    cudaMemPoolSetAttribute(device->pool, cudaMemPoolReuseAllowInternalDependencies, &never);
    return true;
}

static bool create_caches(GpuDevice *device, FvCompiling policy, FvError *error)
{
    device->maps = kernel_cache_create(device, policy);
    device->decoders = decoder_pool_create(fv_video_memory(device->memory_limit));
    return (device->maps && device->decoders) ||
           fv_fail(error, FV_OUT_OF_MEMORY, "there is no memory to open the GPU");
}

FvDevice *gpu_open(const FvDeviceOptions *options, FvError *error)
{
    GpuDevice *device = (GpuDevice *)calloc(1, sizeof *device);
    if (!device) {
        fv_fail(error, FV_OUT_OF_MEMORY, "there is no memory to open the GPU");
        return nullptr;
    }
    device->ordinal = options->gpu;
    if (find_gpu(device, error) && has_code_for_gpu(device, error) &&
        create_pool(device, options->memory_limit, error) &&
        create_caches(device, options->compiling, error))
        return &device->base;
    gpu_close(&device->base);
    return nullptr;
}

void gpu_close(FvDevice *base)
{
    GpuDevice *device = gpu_device(base);
    gpu_use(device);
    decoder_pool_destroy(device->decoders);
    kernel_cache_destroy(device->maps);
    if (device->pool)
        cudaMemPoolDestroy(device->pool);
    free(device);
}

static void add_version(FvDeviceInfo *info, const char *name, int major, int minor)
{
    auto &entry = info->versions[info->version_count++];
    snprintf(entry.name, sizeof entry.name, "%s", name);
    snprintf(entry.value, sizeof entry.value, "%d.%d", major, minor);
}

void gpu_describe(FvDevice *base, FvDeviceInfo *info)
{
    GpuDevice *device = gpu_device(base);
    const cudaDeviceProp &gpu = device->properties;
    *info = {};
    snprintf(info->name, sizeof info->name, "%.127s", gpu.name);
    snprintf(info->architecture, sizeof info->architecture, "sm_%d%d", gpu.major, gpu.minor);
    info->processors = gpu.multiProcessorCount;
    cudaGetDeviceCount(&info->gpu_count);
    info->memory_total = gpu.totalGlobalMem;
    info->memory_limit = device->memory_limit;
    kernel_cache_describe(device->maps, info);

    uint64_t reserved = 0, used = 0;
    gpu_use(device);
    cudaMemPoolGetAttribute(device->pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    cudaMemPoolGetAttribute(device->pool, cudaMemPoolAttrUsedMemCurrent, &used);
    info->memory_reserved = reserved;
    info->memory_used = used;

    int driver = 0;
    cudaDriverGetVersion(&driver);
    add_version(info, "driver", driver / 1000, driver % 1000 / 10);
    add_version(info, "cuda", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
    if (int nvrtc = kernel_cache_compiler_version(device->maps))
        add_version(info, "nvrtc", nvrtc / 100, nvrtc % 100);
}

void gpu_warm_up(FvDevice *base)
{
    GpuDevice *device = gpu_device(base);
    gpu_use(device);
    cudaStream_t stream = nullptr;
    void *memory = nullptr;
    if (cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, 0) != cudaSuccess)
        return;
    size_t size = FV_MIN(WARM_POOL_BYTES, device->memory_limit / 8);
    if (cudaMallocFromPoolAsync(&memory, size, device->pool, stream) == cudaSuccess)
        cudaFreeAsync(memory, stream);
    cudaStreamSynchronize(stream);
    cudaStreamDestroy(stream);
}

void *gpu_host_alloc(FvDevice *base, size_t size)
{
    void *memory = nullptr;
    gpu_use(gpu_device(base));
    if (cudaHostAlloc(&memory, size, cudaHostAllocMapped | cudaHostAllocPortable) == cudaSuccess)
        return memory;
    cudaGetLastError();
    return nullptr;
}

void gpu_host_free(FvDevice *base, void *memory)
{
    gpu_use(gpu_device(base));
    cudaFreeHost(memory);
}

bool gpu_host_register(FvDevice *base, void *memory, size_t size)
{
    gpu_use(gpu_device(base));
    if (cudaHostRegister(memory, size, cudaHostRegisterPortable) == cudaSuccess)
        return true;
    cudaGetLastError();
    return false;
}

void gpu_host_unregister(FvDevice *base, void *memory)
{
    gpu_use(gpu_device(base));
    cudaHostUnregister(memory);
}
