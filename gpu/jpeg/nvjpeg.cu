#include "gpu/jpeg/nvjpeg.cuh"

#include "gpu/runtime/library.cuh"

#include <nvjpeg.h>
#include <stdlib.h>

/* nvJPEG's buffers only grow, and lie outside our pool. After a larger image they are let go. */
constexpr size_t KEPT_PIXELS = 32 << 20;

struct JpegEncoder {
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t params;
    int quality; /* that `params` holds, since setting it uploads tables */
    nvjpegChromaSubsampling_t sampling;
    size_t pixel_count; /* of the latest image */
};

/* ---- The library ---- */

#define FUNCTIONS(X)                   \
    X(GetProperty)                     \
    X(CreateSimple)                    \
    X(Destroy)                         \
    X(EncoderStateCreate)              \
    X(EncoderStateDestroy)             \
    X(EncoderParamsCreate)             \
    X(EncoderParamsDestroy)            \
    X(EncoderParamsSetQuality)         \
    X(EncoderParamsSetSamplingFactors) \
    X(EncodeImage)                     \
    X(EncodeYUV)                       \
    X(EncodeRetrieveBitstream)

/* Constant once the first device is open. */
static struct {
#define MEMBER(name) decltype(&nvjpeg##name) name;
    FUNCTIONS(MEMBER)
#undef MEMBER
} nvjpeg;

void gpu_jpeg_open(GpuDevice *device)
{
#define SYMBOL(name) {"nvjpeg" #name, &nvjpeg.name},
    static const bool is_loaded = load_library("nvjpeg", NVJPEG_VER_MAJOR, {FUNCTIONS(SYMBOL)});
    if (is_loaded && nvjpeg.CreateSimple(&device->jpeg) != NVJPEG_STATUS_SUCCESS)
        device->jpeg = nullptr;
}

void gpu_jpeg_close(GpuDevice *device)
{
    if (device->jpeg)
        nvjpeg.Destroy(device->jpeg);
}

int gpu_jpeg_version(const GpuDevice *device)
{
    int major = 0, minor = 0;
    if (device->jpeg) {
        nvjpeg.GetProperty(MAJOR_VERSION, &major);
        nvjpeg.GetProperty(MINOR_VERSION, &minor);
    }
    return 100 * major + minor;
}

/* ---- A stream's encoder. A status of 0 is success. ---- */

static JpegEncoder *&encoder_of(FvStream *s)
{
    return ((GpuStream *)s)->jpeg_encoder;
}

void gpu_jpeg_close_stream(FvStream *s)
{
    JpegEncoder *&encoder = encoder_of(s);
    if (encoder && encoder->params)
        nvjpeg.EncoderParamsDestroy(encoder->params);
    if (encoder && encoder->state)
        nvjpeg.EncoderStateDestroy(encoder->state);
    free(encoder);
    encoder = nullptr;
}

static nvjpegStatus_t create_encoder(FvStream *s)
{
    nvjpegHandle_t handle = gpu_device(s->device)->jpeg;
    JpegEncoder *encoder = encoder_of(s) = (JpegEncoder *)calloc(1, sizeof *encoder);
    if (!encoder)
        return NVJPEG_STATUS_ALLOCATOR_FAILURE;
    if (nvjpegStatus_t status = nvjpeg.EncoderStateCreate(handle, &encoder->state, gpu_handle(s)))
        return status;
    return nvjpeg.EncoderParamsCreate(handle, &encoder->params, gpu_handle(s));
}

static nvjpegStatus_t configure(FvStream *s, int quality, nvjpegChromaSubsampling_t sampling)
{
    if (nvjpegStatus_t status = encoder_of(s) ? NVJPEG_STATUS_SUCCESS : create_encoder(s))
        return status;
    JpegEncoder *encoder = encoder_of(s);
    if (encoder->quality == quality && encoder->sampling == sampling)
        return NVJPEG_STATUS_SUCCESS;
    encoder->quality = quality;
    encoder->sampling = sampling;
    cudaStream_t stream = gpu_handle(s);
    if (nvjpegStatus_t status = nvjpeg.EncoderParamsSetQuality(encoder->params, quality, stream))
        return status;
    return nvjpeg.EncoderParamsSetSamplingFactors(encoder->params, sampling, stream);
}

static nvjpegStatus_t start(FvStream *s, FvImage src, FvJpegSettings settings)
{
    nvjpegChromaSubsampling_t sampling = src.channels == 1        ? NVJPEG_CSS_GRAY
                                         : settings.halves_chroma ? NVJPEG_CSS_420
                                                                  : NVJPEG_CSS_444;
    if (nvjpegStatus_t status = configure(s, settings.quality, sampling))
        return status;
    nvjpegHandle_t handle = gpu_device(s->device)->jpeg;
    JpegEncoder *encoder = encoder_of(s);
    nvjpegImage_t source = {{(unsigned char *)src.data}, {(size_t)src.width * src.channels}};
    encoder->pixel_count = fv_pixel_count(src);
    if (src.channels == 1)
        return nvjpeg.EncodeYUV(handle, encoder->state, encoder->params, &source, sampling,
                                src.width, src.height, gpu_handle(s));
    return nvjpeg.EncodeImage(handle, encoder->state, encoder->params, &source, NVJPEG_INPUT_RGBI,
                              src.width, src.height, gpu_handle(s));
}

/* Without `file` it only gives the size. */
static nvjpegStatus_t retrieve(FvStream *s, uint8_t *file, size_t *size)
{
    return nvjpeg.EncodeRetrieveBitstream(gpu_device(s->device)->jpeg, encoder_of(s)->state, file,
                                          size, gpu_handle(s));
}

/* Waits for the stream, and says whether all went well. Lack of memory fails the job: libjpeg could
 * step in, but then the load would decide a reply's bytes. Any other status is only a refusal. */
static bool finish(FvStream *s, nvjpegStatus_t status)
{
    if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE)
        gpu_check(s, cudaErrorMemoryAllocation, "writing a JPEG file");
    gpu_wait(s);
    return status == NVJPEG_STATUS_SUCCESS && !fv_failed(s->error);
}

size_t gpu_jpeg_encode(FvStream *s, FvImage src, FvJpegSettings settings)
{
    size_t size = 0;
    if (finish(s, start(s, src, settings)) && finish(s, retrieve(s, nullptr, &size)))
        return size;
    gpu_jpeg_close_stream(s);
    return 0;
}

void gpu_jpeg_fetch(FvStream *s, uint8_t *file, size_t size)
{
    nvjpegStatus_t status = retrieve(s, file, &size);
    if (status == NVJPEG_STATUS_SUCCESS && encoder_of(s)->pixel_count <= KEPT_PIXELS)
        return;
    if (!finish(s, status))
        fv_fail(s->error, FV_INTERNAL, "nvJPEG did not hand over its file (status %d).", status);
    gpu_jpeg_close_stream(s);
}

static void encode_black(FvStream *s)
{
    FvImage shape = fv_shape(512, 512, 3, FV_U8);
    Scratch<uint8_t> pixels(s, fv_image_bytes(shape));
    gpu_clear(s, pixels.get(), fv_image_bytes(shape));
    if (!fv_failed(s->error))
        gpu_jpeg_encode(s, fv_interleaved(shape, pixels.get()), {85, true});
}

void gpu_jpeg_warm_up(GpuDevice *device)
{
    FvError ignored = {};
    FvStream *s = device->jpeg ? gpu_stream_open(&device->base, false, &ignored) : nullptr;
    if (!s)
        return;
    s->error = &ignored;
    encode_black(s);
    gpu_stream_close(s);
}
