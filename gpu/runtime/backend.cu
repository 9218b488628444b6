/* The module's one export: the table that the daemon loads. */
#include "gpu/graph/stages.cuh"
#include "gpu/jpeg/stages.cuh"
#include "gpu/kernels/primitives.cuh"
#include "gpu/png/stages.cuh"
#include "gpu/runtime/stream.cuh"

extern "C" __attribute__((visibility("default"))) const FvBackend *fv_backend_entry(void);

static FvDevice *open_device(const FvDeviceOptions *options, FvError *error)
{
    FvDevice *device = gpu_open(options, error);
    if (device)
        device->backend = fv_backend_entry();
    return device;
}

static FvPrimitives primitives()
{
    FvPrimitives run = {};
    run.map = gpu_map;
    run.extend = gpu_extend;
    run.separable = gpu_separable;
    run.box = gpu_box;
    run.correlate = gpu_correlate;
    run.rank = gpu_rank;
    run.resample = gpu_resample;
    run.moments = gpu_moments;
    run.extremes = gpu_extremes;
    run.histogram = gpu_histogram;
    run.label = gpu_label;
    run.pieces = gpu_pieces;
    run.nearest_center = gpu_nearest_center;
    run.tally = gpu_tally;
    run.scan = gpu_scan;
    run.compact = gpu_compact;
    run.prominence = gpu_prominence;
    run.cell_histograms = gpu_cell_histograms;
    run.cell_lookup = gpu_cell_lookup;
    run.lookup = gpu_lookup;
    run.warp = gpu_warp;
    run.bilateral = gpu_bilateral;
    run.nonlocal = gpu_nonlocal;
    run.distance = gpu_distance;
    run.disk = gpu_disk;
    run.reconstruct = gpu_reconstruct;
    run.watershed = gpu_watershed;
    run.thin = gpu_thin;
    run.outline = gpu_outline;
    run.project = gpu_project;
    run.relax = gpu_relax;
    run.rfft = gpu_rfft;
    run.irfft = gpu_irfft;
    run.filter_spectrum = gpu_filter_spectrum;
    run.fourier_filter = gpu_fourier_filter;
    run.dft_rows = gpu_dft_rows;
    run.dft = gpu_dft;
    return run;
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
    cuda.stream_open = gpu_stream_open;
    cuda.stream_close = gpu_stream_close;
    cuda.alloc = gpu_alloc;
    cuda.free = gpu_free;
    cuda.upload = gpu_upload;
    cuda.download = gpu_download;
    cuda.wait = gpu_wait;
    cuda.pace = gpu_pace;
    cuda.mark = gpu_mark;
    cuda.seconds_between = gpu_seconds_between;
    cuda.run = primitives();
    cuda.png = &gpu_png_stages;
    cuda.jpeg = &gpu_jpeg_stages;
    cuda.graph = &gpu_graph_stages;
    return cuda;
}

const FvBackend *fv_backend_entry(void)
{
    static const FvBackend cuda = table();
    return &cuda;
}
