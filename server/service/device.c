#include "server/service/device.h"

#include "backend/open.h"
#include "cpu/runtime/cpu.h"
#include "server/common/files.h"
#include "server/common/log.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MODULE_NAME "fovea-cuda.so"

static bool find_module(char path[PATH_MAX], FvError *error)
{
    static const char *const folders[] = {"", "../lib/fovea/"};
    char program[PATH_MAX / 2] = "";
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        *strrchr(program, '/') = '\0';
    for (int i = 0; i < FV_COUNT(folders); i++) {
        snprintf(path, PATH_MAX, "%s/%s" MODULE_NAME, program, folders[i]);
        if (access(path, F_OK) == 0)
            return true;
    }
    return fv_fail(error, FV_UNSUPPORTED,
                   "There is no " MODULE_NAME " beside the program or in ../lib/fovea. Build with "
                   "the CUDA toolkit, or set cuda-module.");
}

/* CUDA reads these once, as it starts. An operator's own values win. */
static void prepare_environment(const FvSettings *settings)
{
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", false); /* so that streams share no queue */
    if (!settings->cache_dir || getenv("CUDA_CACHE_PATH"))
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/cuda", settings->cache_dir);
    FvError error = {0};
    if (fv_make_folder(path, &error))
        setenv("CUDA_CACHE_PATH", path, false);
    else
        fv_log_line(FV_LOG_WARNING, "%s Each start will compile the FFT kernels anew.",
                    error.detail);
}

static FvDeviceOptions options_for(const FvSettings *settings, int ordinal)
{
    return (FvDeviceOptions){settings->threads, ordinal, settings->gpu_memory, settings->compile};
}

static FvDevice *open_device(const FvBackend *backend, const FvSettings *settings, FvError *error)
{
    FvDeviceOptions options = options_for(settings, settings->gpu.ordinals[0]);
    return fv_device_open(backend, &options, FV_MIN(settings->memory / 4, 8 * FV_GIB), error);
}

FvDevice *fv_open_cuda_device(const FvSettings *settings, FvError *error)
{
    char path[PATH_MAX];
    if (settings->cuda_module) /* a bare name would send the loader searching */
        snprintf(path, sizeof path, "%s%s", strchr(settings->cuda_module, '/') ? "" : "./",
                 settings->cuda_module);
    else if (!find_module(path, error))
        return NULL;
    prepare_environment(settings);
    const FvBackend *backend = fv_backend_load(path, error);
    return backend ? open_device(backend, settings, error) : NULL;
}

FvDevice *fv_open_cpu_device(const FvSettings *settings, FvError *error)
{
    return open_device(fv_cpu_backend(), settings, error);
}

FvDevice *fv_open_chosen_device(const FvSettings *settings, FvError *fallback, FvError *error)
{
    if (settings->backend == FV_BACKEND_CPU)
        return fv_open_cpu_device(settings, error);
    FvDevice *device = fv_open_cuda_device(settings, fallback);
    if (device)
        return device;
    if (settings->backend == FV_BACKEND_AUTO)
        return fv_open_cpu_device(settings, error);
    fv_fail(error, FV_DEVICE_LOST, "backend is cuda, but no GPU can be used: %s", fallback->detail);
    return NULL;
}

FvGpuList fv_gpus_to_use(const FvSettings *settings, FvDevice *first)
{
    FvGpuList gpus = settings->gpu;
    if (first->backend == fv_cpu_backend())
        gpus.count = 1;
    for (int all = gpus.count ? 0 : FV_CLAMP(fv_device_info(first).gpu_count, 1, FV_MAX_GPUS);
         gpus.count < all; gpus.count++)
        gpus.ordinals[gpus.count] = gpus.count;
    return gpus;
}

FvDevice *fv_open_extra_gpu(const FvSettings *settings, FvDevice *first, int ordinal,
                            FvError *error)
{
    FvError cause = {0};
    FvDeviceOptions options = options_for(settings, ordinal);
    FvDevice *device = fv_device_open_beside(first, &options, &cause);
    if (!device)
        fv_fail(error, FV_DEVICE_LOST, "The setting gpu lists GPU %d, which cannot be used: %s",
                ordinal, cause.detail);
    return device;
}

FvDeviceInfo fv_device_info(FvDevice *device)
{
    FvDeviceInfo info = {0};
    device->backend->describe(device, &info);
    return info;
}
