#include "gpu/nvjpeg/encoder.cuh"
#include "gpu/nvjpeg/queue.cuh"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* FOVEA_NVJPEG=kernels passes over the hardware, and FOVEA_NVJPEG=off over all of nvJPEG. */
static bool is_asked_for(const char *choice)
{
    const char *asked = getenv("FOVEA_NVJPEG");
    return asked && strcmp(asked, choice) == 0;
}

static nvjpegHandle_t create_handle(nvjpegBackend_t backend)
{
    /* Chroma is interpolated as libjpeg does it, and a doubtful header is left to libjpeg. */
    unsigned flags = (NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION) | (NVJPEG_FLAGS_BITSTREAM_STRICT);
    nvjpegHandle_t handle = nullptr;
    nvjpegStatus_t status = nvjpeg.CreateEx(backend, nullptr, nullptr, flags, &handle);
    return status == NVJPEG_STATUS_SUCCESS ? handle : nullptr;
}

static void find_hardware(GpuJpeg *jpeg)
{
    jpeg->hardware = is_asked_for("kernels") ? nullptr : create_handle(NVJPEG_BACKEND_HARDWARE);
    if (!jpeg->hardware)
        return;
    unsigned engines = 1, cores = 1;
    nvjpeg.GetHardwareDecoderInfo(jpeg->hardware, &engines, &cores);
    jpeg->engine_count = (int)(engines * cores);
}

static void name_version(GpuJpeg *jpeg)
{
    int major = 0, minor = 0;
    nvjpeg.GetProperty(MAJOR_VERSION, &major);
    nvjpeg.GetProperty(MINOR_VERSION, &minor);
    snprintf(jpeg->version, sizeof jpeg->version, "%d.%d (%d hardware decoders)", major, minor,
             jpeg->engine_count);
}

void gpu_jpeg_open(GpuDevice *device)
{
    if (is_asked_for("off") || !nvjpeg_load())
        return;
    GpuJpeg *jpeg = device->jpeg = (GpuJpeg *)calloc(1, sizeof *jpeg);
    if (!jpeg)
        return;
    gpu_use(device);
    jpeg->kernels = create_handle(NVJPEG_BACKEND_DEFAULT);
    if (jpeg->kernels) {
        find_hardware(jpeg);
        name_version(jpeg);
        jpeg->queue = jpeg_queue_start(device);
    }
    if (!jpeg->queue)
        gpu_jpeg_close(device);
}

void gpu_jpeg_close(GpuDevice *device)
{
    GpuJpeg *jpeg = device->jpeg;
    if (!jpeg)
        return;
    jpeg_queue_stop(jpeg->queue);
    nvjpeg_release(nvjpeg.Destroy, jpeg->hardware);
    nvjpeg_release(nvjpeg.Destroy, jpeg->kernels);
    free(jpeg);
    device->jpeg = nullptr;
}

const char *gpu_jpeg_version(const GpuDevice *device)
{
    return device->jpeg ? device->jpeg->version : nullptr;
}

static void make_round_trip(FvStream *s)
{
    FvImage shape = fv_shape(512, 512, 3, FV_U8);
    Scratch<uint8_t> pixels(s, fv_image_bytes(shape));
    FvImage black = fv_interleaved(shape, pixels.get());
    gpu_clear(s, black.data, fv_image_bytes(black));
    size_t size = fv_failed(s->error) ? 0 : jpeg_encode(s, black, {85, true});
    uint8_t *file = size ? (uint8_t *)malloc(size) : nullptr;
    if (!file)
        return;
    jpeg_fetch(s, file, size);
    gpu_wait(s);
    FvJpegTicket *ticket =
        fv_failed(s->error) ? nullptr : jpeg_submit(s->device, {file, size}, shape);
    if (ticket) {
        jpeg_collect(s, black, ticket);
        jpeg_discard(ticket);
    }
    free(file);
}

void gpu_jpeg_warm_up(GpuDevice *device)
{
    FvError ignored = {};
    FvStream *s = device->jpeg ? gpu_stream_open(&device->base, false, &ignored) : nullptr;
    if (!s)
        return;
    s->error = &ignored;
    make_round_trip(s);
    gpu_stream_close(s);
}

static FvJpegDecoder choose_decoder(FvDevice *device)
{
    const GpuJpeg *jpeg = gpu_jpeg(device);
    return !jpeg ? FV_JPEG_NO_DECODER : jpeg->hardware ? FV_JPEG_HARDWARE : FV_JPEG_KERNELS;
}

static bool has_encoder(FvDevice *device)
{
    return gpu_jpeg(device) != nullptr;
}

void gpu_jpeg_add_stages(FvJpegStages *stages)
{
    stages->decoder = choose_decoder;
    stages->has_encoder = has_encoder;
    stages->submit = jpeg_submit;
    stages->notify = jpeg_notify;
    stages->collect = jpeg_collect;
    stages->discard = jpeg_discard;
    stages->encode = jpeg_encode;
    stages->fetch = jpeg_fetch;
}
