#include "backend/open.h"

#include <dlfcn.h>

const FvBackend *fv_backend_load(const char *path, FvError *error)
{
    void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    FvBackendEntry *entry = module ? (FvBackendEntry *)dlsym(module, FV_BACKEND_ENTRY) : NULL;
    if (!entry) {
        fv_fail(error, FV_UNSUPPORTED, "%s", dlerror()); // NOLINT(concurrency-mt-unsafe)
        return NULL;
    }
    const FvBackend *backend = entry();
    if (backend->abi != FV_BACKEND_ABI) {
        fv_fail(error, FV_UNSUPPORTED, "%s is from another build; rebuild or reinstall both", path);
        return NULL;
    }
    return backend;
}

static void *pin_slab(void *owner, size_t size)
{
    FvDevice *device = owner;
    return device->backend->host_alloc(device, size);
}

static void unpin_slab(void *owner, void *memory)
{
    FvDevice *device = owner;
    device->backend->host_free(device, memory);
}

static FvDevice *rated(FvDevice *device)
{
    FvDeviceInfo info = {0};
    device->backend->describe(device, &info);
    device->work_per_second = device->backend->work_per_second * FV_MAX(info.processors, 1);
    return device;
}

FvDevice *fv_device_open(const FvBackend *backend, const FvDeviceOptions *options,
                         size_t idle_limit, FvError *error)
{
    FvDevice *device = backend->open(options, error);
    if (!device)
        return NULL;

    FvAllocator allocator = {0};
    if (!backend->uses_host_memory)
        allocator = (FvAllocator){pin_slab, unpin_slab, device};
    device->host_pool = fv_pool_create(allocator, idle_limit);
    if (!device->host_pool) {
        backend->close(device);
        fv_out_of_memory(error);
        return NULL;
    }
    return rated(device);
}

FvDevice *fv_device_open_beside(FvDevice *first, const FvDeviceOptions *options, FvError *error)
{
    FvDevice *device = first->backend->open(options, error);
    if (!device)
        return NULL;
    device->host_pool = first->host_pool;
    device->borrows_pool = true;
    return rated(device);
}

void fv_device_close(FvDevice *device)
{
    if (!device)
        return;
    if (!device->borrows_pool)
        fv_pool_destroy(device->host_pool);
    device->backend->close(device);
}
