#include "gpu/nvjpeg/decoder.cuh"

static nvjpegOutputFormat_t output_format(const JpegPicture *picture)
{
    return picture->pixels.channels == 1 ? NVJPEG_OUTPUT_Y : NVJPEG_OUTPUT_RGBI;
}

void jpeg_decoder_clear(JpegDecoder *decoder)
{
    nvjpeg_release(nvjpeg.JpegStateDestroy, decoder->state);
    nvjpeg_release(nvjpeg.JpegStreamDestroy, decoder->parsed);
    nvjpeg_release(nvjpeg.DecodeParamsDestroy, decoder->params);
    nvjpeg_release(nvjpeg.BufferPinnedDestroy, decoder->pinned);
    nvjpeg_release(nvjpeg.BufferDeviceDestroy, decoder->coefficients);
    nvjpeg_release(nvjpeg.DecoderDestroy, decoder->kernels);
    *decoder = {};
}

/* ---- The hardware ---- */

static bool hardware_takes(JpegDecoder *decoder, nvjpegHandle_t handle, FvBytes file)
{
    NvjpegOutcome ok;
    int objection = 1;
    return (decoder->parsed || ok(nvjpeg.JpegStreamCreate(handle, &decoder->parsed))) &&
           ok(nvjpeg.JpegStreamParseHeader(handle, file.data, file.size, decoder->parsed)) &&
           ok(nvjpeg.DecodeBatchedSupported(handle, decoder->parsed, &objection)) && !objection;
}

static nvjpegStatus_t start_hardware(JpegDecoder *decoder, FvStream *s,
                                     JpegPicture *const *pictures, int count)
{
    const unsigned char *files[MAX_JPEG_BATCH];
    size_t sizes[MAX_JPEG_BATCH];
    nvjpegImage_t outputs[MAX_JPEG_BATCH];
    for (int i = 0; i < count; i++) {
        files[i] = pictures[i]->file.data;
        sizes[i] = pictures[i]->file.size;
        outputs[i] = nvjpeg_image(pictures[i]->pixels);
    }
    nvjpegHandle_t handle = gpu_jpeg(s->device)->hardware;
    nvjpegOutputFormat_t format = output_format(pictures[0]);
    bool is_set_up = decoder->batch_size == count && decoder->format == format;
    decoder->batch_size = count;
    decoder->format = format;

    NvjpegOutcome ok;
    if ((decoder->state || ok(nvjpeg.JpegStateCreate(handle, &decoder->state))) &&
        (is_set_up || ok(nvjpeg.DecodeBatchedInitialize(handle, decoder->state, count, 1, format))))
        ok(nvjpeg.DecodeBatched(handle, decoder->state, files, sizes, outputs, gpu_handle(s)));
    return ok.status;
}

/* ---- Huffman decoding by kernels, which only the decoupled interface does for one picture ---- */

static bool set_up_kernels(JpegDecoder *decoder, nvjpegHandle_t handle, NvjpegOutcome &ok)
{
    return ok(nvjpeg.DecoderCreate(handle, NVJPEG_BACKEND_GPU_HYBRID, &decoder->kernels)) &&
           ok(nvjpeg.DecoderStateCreate(handle, decoder->kernels, &decoder->state)) &&
           ok(nvjpeg.JpegStreamCreate(handle, &decoder->parsed)) &&
           ok(nvjpeg.DecodeParamsCreate(handle, &decoder->params)) &&
           ok(nvjpeg.BufferPinnedCreate(handle, nullptr, &decoder->pinned)) &&
           ok(nvjpeg.BufferDeviceCreate(handle, nullptr, &decoder->coefficients)) &&
           ok(nvjpeg.StateAttachPinnedBuffer(decoder->state, decoder->pinned)) &&
           ok(nvjpeg.StateAttachDeviceBuffer(decoder->state, decoder->coefficients));
}

static nvjpegStatus_t start_kernels(JpegDecoder *d, FvStream *s, const JpegPicture *picture)
{
    nvjpegHandle_t handle = gpu_jpeg(s->device)->kernels;
    cudaStream_t stream = gpu_handle(s);
    nvjpegImage_t output = nvjpeg_image(picture->pixels);
    FvBytes file = picture->file;
    NvjpegOutcome ok;
    if ((d->state || set_up_kernels(d, handle, ok)) &&
        ok(nvjpeg.DecodeParamsSetOutputFormat(d->params, output_format(picture))) &&
        ok(nvjpeg.JpegStreamParse(handle, file.data, file.size, 0, 0, d->parsed)) &&
        ok(nvjpeg.DecodeJpegHost(handle, d->kernels, d->state, d->params, d->parsed)) &&
        ok(nvjpeg.DecodeJpegTransferToDevice(handle, d->kernels, d->state, d->parsed, stream)))
        ok(nvjpeg.DecodeJpegDevice(handle, d->kernels, d->state, &output, stream));
    return ok.status;
}

/* ---- Either ---- */

static bool attempt(JpegDecoder *decoder, FvStream *s, JpegPicture *const *pictures, int count,
                    FvError *error)
{
    s->error = error;
    bool done =
        nvjpeg_finish(s, gpu_jpeg(s->device)->hardware ? start_hardware(decoder, s, pictures, count)
                                                       : start_kernels(decoder, s, pictures[0]));
    bool has_grown = false;
    for (int i = 0; i < count; i++)
        has_grown |= fv_pixel_count(pictures[i]->pixels) > NVJPEG_KEPT_PIXELS;
    if (!done || has_grown) /* a failure leaves the state unusable */
        jpeg_decoder_clear(decoder);
    return done;
}

static bool admit(JpegDecoder *decoder, FvStream *s, JpegPicture *picture)
{
    nvjpegHandle_t hardware = gpu_jpeg(s->device)->hardware;
    s->error = &picture->error;
    if (!hardware || hardware_takes(decoder, hardware, picture->file))
        picture->pixels.data = gpu_alloc(s, fv_image_bytes(picture->pixels));
    return picture->pixels.data != nullptr;
}

void jpeg_decode(JpegDecoder *decoder, FvStream *s, JpegPicture *const *pictures, int count)
{
    JpegPicture *admitted[MAX_JPEG_BATCH];
    int size = 0;
    gpu_use(gpu_device(s->device));
    for (int i = 0; i < count; i++)
        if (admit(decoder, s, pictures[i]))
            admitted[size++] = pictures[i];

    /* A batch fails as a whole. Then each picture goes alone, so that only the guilty one fails. */
    FvError batch_error = {};
    bool all_done = size > 1 && attempt(decoder, s, admitted, size, &batch_error);
    for (int i = 0; !all_done && i < size; i++) {
        if (!attempt(decoder, s, &admitted[i], 1, &admitted[i]->error)) {
            gpu_free(s, admitted[i]->pixels.data);
            admitted[i]->pixels.data = nullptr;
        }
    }
    s->error = nullptr;
}
