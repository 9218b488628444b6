#include "gpu/nvjpeg/encoder.cuh"

#include <stdlib.h>

struct JpegEncoder {
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t params;
    int quality; /* that `params` holds, since setting it uploads tables */
    nvjpegChromaSubsampling_t sampling;
    size_t pixel_count; /* of the latest picture */
};

static JpegEncoder *&encoder_of(FvStream *s)
{
    return ((GpuStream *)s)->jpeg_encoder;
}

void gpu_jpeg_close_stream(FvStream *s)
{
    JpegEncoder *&encoder = encoder_of(s);
    if (!encoder)
        return;
    nvjpeg_release(nvjpeg.EncoderParamsDestroy, encoder->params);
    nvjpeg_release(nvjpeg.EncoderStateDestroy, encoder->state);
    free(encoder);
    encoder = nullptr;
}

static bool set_up(FvStream *s, int quality, nvjpegChromaSubsampling_t sampling, NvjpegOutcome &ok)
{
    nvjpegHandle_t handle = gpu_jpeg(s->device)->kernels;
    cudaStream_t stream = gpu_handle(s);
    JpegEncoder *&encoder = encoder_of(s);
    if (!encoder) {
        encoder = (JpegEncoder *)calloc(1, sizeof *encoder);
        if (!encoder)
            return ok(NVJPEG_STATUS_ALLOCATOR_FAILURE);
        if (!ok(nvjpeg.EncoderStateCreate(handle, &encoder->state, stream)) ||
            !ok(nvjpeg.EncoderParamsCreate(handle, &encoder->params, stream)))
            return false;
    }
    if (encoder->quality == quality && encoder->sampling == sampling)
        return true;
    encoder->quality = quality;
    encoder->sampling = sampling;
    return ok(nvjpeg.EncoderParamsSetQuality(encoder->params, quality, stream)) &&
           ok(nvjpeg.EncoderParamsSetSamplingFactors(encoder->params, sampling, stream));
}

static nvjpegStatus_t start(FvStream *s, FvImage src, FvJpegSettings settings)
{
    nvjpegChromaSubsampling_t sampling = src.channels == 1        ? NVJPEG_CSS_GRAY
                                         : settings.halves_chroma ? NVJPEG_CSS_420
                                                                  : NVJPEG_CSS_444;
    NvjpegOutcome ok;
    if (!set_up(s, settings.quality, sampling, ok))
        return ok.status;
    nvjpegHandle_t handle = gpu_jpeg(s->device)->kernels;
    JpegEncoder *encoder = encoder_of(s);
    nvjpegImage_t source = nvjpeg_image(src);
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
    return nvjpeg.EncodeRetrieveBitstream(gpu_jpeg(s->device)->kernels, encoder_of(s)->state, file,
                                          size, gpu_handle(s));
}

size_t jpeg_encode(FvStream *s, FvImage src, FvJpegSettings settings)
{
    size_t size = 0;
    if (nvjpeg_finish(s, start(s, src, settings)) && nvjpeg_finish(s, retrieve(s, nullptr, &size)))
        return size;
    gpu_jpeg_close_stream(s);
    return 0;
}

void jpeg_fetch(FvStream *s, uint8_t *file, size_t size)
{
    nvjpegStatus_t status = retrieve(s, file, &size);
    if (status == NVJPEG_STATUS_SUCCESS && encoder_of(s)->pixel_count <= NVJPEG_KEPT_PIXELS)
        return;
    if (!nvjpeg_finish(s, status))
        fv_fail(s->error, FV_INTERNAL, "nvJPEG did not hand over its file (status %d).", status);
    gpu_jpeg_close_stream(s);
}
