/* The module's one export: the table that the daemon loads. */
#include "gpu/graph/stages.cuh"
#include "gpu/jpeg/stages.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/png/stages.cuh"
#include "gpu/runtime/branch.cuh"
#include "gpu/tiff/stages.cuh"
#include "gpu/video/engines.cuh"
#include "gpu/volumes/volumes.cuh"
#include "gpu/webp/stages.cuh"

extern "C" __attribute__((visibility("default"))) const FvBackend *fv_backend_entry(void);

static FvDevice *open_device(const FvDeviceOptions *options, FvError *error)
{
    FvDevice *device = gpu_open(options, error);
    if (device)
        device->backend = fv_backend_entry();
    return device;
}

static const FvPrimitives *primitives()
{
    static FvPrimitives run;
#define MEMBER(family, name) run.family.name = gpu_##name;
    FV_PRIMITIVES(MEMBER)
    run.scratch = gpu_scratch;
    return &run;
}

static FvBackend table()
{
    FvBackend cuda = {};
    cuda.abi = FV_BACKEND_ABI;
    cuda.name = "cuda";
    cuda.work_per_second = 1.5e11;
    cuda.open = open_device;
    cuda.close = gpu_close;
    cuda.describe = gpu_describe;
    cuda.warm_up = gpu_warm_up;
    cuda.host_alloc = gpu_host_alloc;
    cuda.host_free = gpu_host_free;
    cuda.host_register = gpu_host_register;
    cuda.host_unregister = gpu_host_unregister;
    cuda.stream_open = gpu_stream_open;
    cuda.stream_close = gpu_stream_close;
    cuda.alloc = gpu_alloc;
    cuda.free = gpu_free;
    cuda.upload = gpu_upload;
    cuda.download = gpu_download;
    cuda.branch = gpu_branch;
    cuda.wait = gpu_wait;
    cuda.pace = gpu_pace;
    cuda.mark = gpu_mark;
    cuda.seconds_between = gpu_seconds_between;
    cuda.run = primitives();
    cuda.png = &gpu_png_stages;
    cuda.jpeg = &gpu_jpeg_stages;
    cuda.tiff = &gpu_tiff_stages;
    cuda.video = &gpu_video_engines;
    cuda.graph = &gpu_graph_stages;
    cuda.volumes = &gpu_volumes;
    cuda.webp = &gpu_webp_stages;
    return cuda;
}

const FvBackend *fv_backend_entry(void)
{
    static const FvBackend cuda = table();
    return &cuda;
}
