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
    run.min_max_loc = gpu_min_max_loc;
    run.histogram = gpu_histogram;
    run.label = gpu_label;
    run.enforce_connectivity = gpu_enforce_connectivity;
    run.slic_assign = gpu_slic_assign;
    run.region_stats = gpu_region_stats;
    run.prefix_sum = gpu_prefix_sum;
    run.compact = gpu_compact;
    run.prominence = gpu_prominence;
    run.clahe_histograms = gpu_clahe_histograms;
    run.clahe_lookup = gpu_clahe_lookup;
    run.lookup = gpu_lookup;
    run.warp = gpu_warp;
    run.bilateral = gpu_bilateral;
    run.nlmeans = gpu_nlmeans;
    run.distance = gpu_distance;
    run.disk_morphology = gpu_disk_morphology;
    run.reconstruct = gpu_reconstruct;
    run.watershed = gpu_watershed;
    run.thin = gpu_thin;
    run.trace_contours = gpu_trace_contours;
    run.hough = gpu_hough;
    run.biharmonic_step = gpu_biharmonic_step;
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
