#include "cpu/runtime/cpu.h"

#include "backend/volumes/primitives.h"
#include "core/parallel.h"
#include "cpu/fft/plan.h"
#include "cpu/graph/stages.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#define BASELINE "x86-64"
#elif defined(__aarch64__)
#define BASELINE "aarch64"
#else
#define BASELINE "generic"
#endif

/* The builds of kernels/table.c and volumes/windows.c. */
extern const FvPrimitives fv_cpu_primitives_baseline, fv_cpu_primitives_avx2;
extern const FvVolumePrimitives fv_cpu_volumes_baseline, fv_cpu_volumes_avx2;

static FvBackend baseline, widest;
static const char *widest_name = BASELINE;

static FvDevice *open_on(const FvBackend *backend, const FvDeviceOptions *options, FvError *error)
{
    fv_parallel_set_width(options->threads);
    FvDevice *device = fv_calloc(sizeof *device, error);
    if (device)
        device->backend = backend;
    return device;
}

static FvDevice *open_baseline(const FvDeviceOptions *options, FvError *error)
{
    return open_on(&baseline, options, error);
}

static FvDevice *open_widest(const FvDeviceOptions *options, FvError *error)
{
    return open_on(&widest, options, error);
}

static void close_device(FvDevice *device)
{
    free(device);
}

static void describe(FvDevice *device, FvDeviceInfo *info)
{
    *info = (FvDeviceInfo){
        .name = "CPU",
        .processors = fv_parallel_width(),
        .fft_plans = fv_fft_plans_made(),
    };
    snprintf(info->architecture, sizeof info->architecture, "%s",
             device->backend == &widest ? widest_name : BASELINE);
}

static FvStream *stream_open(FvDevice *device, bool urgent, FvError *error)
{
    (void)device;
    (void)urgent;
    return fv_calloc(sizeof(FvStream), error);
}

static void stream_close(FvStream *s)
{
    free(s);
}

static void *alloc(FvStream *s, size_t size)
{
    return fv_pool_alloc(s->device->host_pool, size);
}

static void release(FvStream *s, void *memory)
{
    fv_pool_free(s->device->host_pool, memory);
}

static void copy(FvStream *s, void *dst, const void *src, size_t size)
{
    (void)s;
    memcpy(dst, src, size);
}

typedef struct {
    FvDevice *device;
    FvBranchTask *task;
    void *context;
} Branches;

static void run_branch(void *context, int index, int worker)
{
    (void)worker;
    const Branches *all = context;
    all->task(all->context, index, &(FvStream){.device = all->device});
}

/* A small image gives too little to do for all cores, so each core takes whole ones. */
static void branch(FvStream *s, int count, const size_t *bytes, FvBranchTask *task, void *context)
{
    (void)bytes;
    fv_parallel_for(count, run_branch, &(Branches){s->device, task, context});
}

static void fill_backends(void)
{
    baseline = (FvBackend){
        .abi = FV_BACKEND_ABI,
        .name = "cpu",
        .uses_host_memory = true,
        .work_per_second = 1e10,
        .open = open_baseline,
        .close = close_device,
        .describe = describe,
        .stream_open = stream_open,
        .stream_close = stream_close,
        .alloc = alloc,
        .free = release,
        .upload = copy,
        .download = copy,
        .branch = branch,
        .run = &fv_cpu_primitives_baseline,
        .graph = &fv_cpu_graph_stages,
        .volumes = &fv_cpu_volumes_baseline,
    };
    widest = baseline;
    widest.open = open_widest;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        widest.run = &fv_cpu_primitives_avx2;
        widest.volumes = &fv_cpu_volumes_avx2;
        widest.work_per_second = 3e10;
        widest_name = "x86-64-v3";
    }
#endif
}

const FvBackend *fv_cpu_backend(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_backends);
    return &widest;
}

const FvBackend *fv_cpu_baseline_backend(void)
{
    fv_cpu_backend();
    return &baseline;
}
