/* Reads JPEG. A progressive file, or a baseline one of some size, goes to the back end's decoder,
 * if it has one. libjpeg takes the rest, and whatever fails on that way, so it alone judges what is
 * damaged. */
#include "backend/codec/jpeg_stages.h"
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/pack.h"
#include "codec/jpeg/progressive/index.h"
#include "core/arena.h"

enum {
    MIN_DEVICE_PIXELS = 64 << 10, /* libjpeg is done with fewer before the device would be */
    MAX_SHRINK = 8,
};

typedef struct {
    FvJpegHostDecoder host;
    bool is_for_device;
    FvJpegScan scan;
    bool is_indexed; /* it is progressive, and for the device */
    FvJpegIndex index;
    uint8_t *memory; /* the index; or the packed scan, and after it the device's verdict */
} Jpeg;

static bool open_jpeg(FvInput *input, FvError *error)
{
    Jpeg *jpeg = input->state;
    if (!fv_jpeg_read_header(&jpeg->host, input, error))
        return false;
    jpeg->is_for_device = input->device->backend->jpeg &&
                          fv_pixel_count(input->stored) >= MIN_DEVICE_PIXELS &&
                          fv_jpeg_plan_scan(&jpeg->scan, &jpeg->host.info, jpeg->host.scan.size);
    jpeg->is_indexed = input->device->backend->jpeg &&
                       fv_jpeg_plan_index(&jpeg->index, &jpeg->host.info, jpeg->host.scan);
    if (jpeg->is_for_device)
        input->scratch_bytes += fv_jpeg_packed_bytes(&jpeg->scan);
    else if (jpeg->is_indexed) /* or what libjpeg needs in a helper, should it come to that */
        input->scratch_bytes =
            FV_MAX(input->scratch_bytes + input->file.size, jpeg->index.memory_bytes);
    else
        input->max_shrink = MAX_SHRINK;
    return true;
}

static bool decode_progressive(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    Jpeg *jpeg = input->state;
    jpeg->memory = fv_take_memory(input->device->host_pool, jpeg->index.memory_bytes, error);
    if (!jpeg->memory)
        return false;
    if (fv_jpeg_build_index(&jpeg->index, &jpeg->host.info, jpeg->memory, cancel))
        return true;
    jpeg->is_indexed = false;
    fv_pool_free(input->device->host_pool, jpeg->memory);
    jpeg->memory = NULL;
    return fv_cancel_check(cancel, error) &&
           (input->options.sandbox ? fv_input_decode_in_helper(input, error)
                                   : fv_jpeg_decode_on_host(&jpeg->host, cancel, error));
}

static bool decode_jpeg(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    Jpeg *jpeg = input->state;
    if (jpeg->is_indexed)
        return decode_progressive(input, cancel, error);
    if (jpeg->is_for_device) {
        size_t size = fv_jpeg_packed_bytes(&jpeg->scan) + sizeof(bool);
        jpeg->memory = fv_take_memory(input->device->host_pool, size, error);
        if (!jpeg->memory)
            return false;
        jpeg->is_for_device =
            fv_jpeg_pack_scan(&jpeg->scan, &jpeg->host.info, jpeg->host.scan, jpeg->memory);
    }
    return jpeg->is_for_device || fv_jpeg_decode_on_host(&jpeg->host, cancel, error);
}

static bool device_refuses(FvInput *input, FvExec *x, FvImage image)
{
    const Jpeg *jpeg = input->state;
    const FvJpegStages *stages = x->device->backend->jpeg;
    if (!fv_enqueue(x, 100.0 * (double)fv_sample_count(image), stages->decode_scratch(&jpeg->scan)))
        return false;
    bool *accepted = (bool *)(jpeg->memory + fv_jpeg_packed_bytes(&jpeg->scan));
    stages->decode(x->stream, image, &jpeg->scan, accepted);
    input->accepted = input->is_unchecked ? accepted : NULL;
    return !input->is_unchecked && fv_wait(x) && !*accepted;
}

static FvImage load_progressive(const FvJpegProgressive *file, FvImage shape, FvExec *x)
{
    const FvJpegStages *stages = x->device->backend->jpeg;
    FvImage image = fv_interleaved(shape, fv_new(x, shape).data);
    if (fv_enqueue(x, 100.0 * (double)fv_sample_count(image), stages->progressive_scratch(file)))
        stages->decode_progressive(x->stream, image, file);
    return image;
}

static FvImage load_jpeg(FvInput *input, FvExec *x)
{
    Jpeg *jpeg = input->state;
    if (jpeg->is_indexed)
        return load_progressive(&jpeg->index.file, input->stored, x);
    if (jpeg->is_for_device) {
        FvImage image = fv_interleaved(input->stored, fv_new(x, input->stored).data);
        if (!device_refuses(input, x, image))
            return image;
        /* Too rare to be worth a way back to the host pool. */
        fv_release(x, image, (FvImage){0});
        fv_jpeg_decode_on_host(&jpeg->host, x->stream->cancel, x->error);
    }
    return fv_input_upload(input, x);
}

/* A plain scan is the hot path, and libjpeg's work on it is bounded and can be stopped. The rare
 * codings run its less used code, and CMYK hands the file's profile to lcms2. */
static bool is_rare(const FvInput *input)
{
    const Jpeg *jpeg = input->state;
    const FvJpegHostDecoder *host = &jpeg->host;
    return (host->has_many_scans && !jpeg->is_indexed) || host->info.arith_code ||
           host->info.num_components == 4;
}

static void close_jpeg(FvInput *input)
{
    Jpeg *jpeg = input->state;
    fv_pool_free(input->device->host_pool, jpeg->memory);
    fv_jpeg_close_index(&jpeg->index);
    fv_jpeg_close_decoder(&jpeg->host);
}

const FvReader fv_jpeg_reader = {
    .state_size = sizeof(Jpeg),
    .open = open_jpeg,
    .decode = decode_jpeg,
    .load = load_jpeg,
    .close = close_jpeg,
    .needs_sandbox = is_rare,
};
