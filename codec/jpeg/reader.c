/* Reads JPEG. A baseline file of some size goes to the back end's decoder, if it has one. libjpeg
 * takes the rest, and whatever fails on that way, so it alone judges what is damaged. */
#include "backend/codec/jpeg_stages.h"
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/pack.h"
#include "core/arena.h"

enum {
    MIN_DEVICE_PIXELS = 64 << 10, /* libjpeg is done with fewer before the device would be */
    MAX_SHRINK = 8,
};

typedef struct {
    FvJpegHostDecoder host;
    bool is_for_device;
    FvJpegScan scan;
    uint8_t *memory; /* the packed scan, and after it the device's verdict */
} Jpeg;

static bool open_jpeg(FvInput *input, FvError *error)
{
    Jpeg *jpeg = input->state;
    if (!fv_jpeg_read_header(&jpeg->host, input, error))
        return false;
    jpeg->is_for_device = input->device->backend->jpeg &&
                          fv_pixel_count(input->stored) >= MIN_DEVICE_PIXELS &&
                          fv_jpeg_plan_scan(&jpeg->scan, &jpeg->host.info, jpeg->host.scan.size);
    if (jpeg->is_for_device)
        input->scratch_bytes += fv_jpeg_packed_bytes(&jpeg->scan);
    else
        input->max_shrink = MAX_SHRINK;
    return true;
}

static bool decode_jpeg(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    Jpeg *jpeg = input->state;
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

static bool device_refuses(const Jpeg *jpeg, FvExec *x, FvImage image)
{
    const FvJpegStages *stages = x->device->backend->jpeg;
    if (!fv_enqueue(x, 100.0 * (double)fv_sample_count(image), stages->decode_scratch(&jpeg->scan)))
        return false;
    bool *accepted = (bool *)(jpeg->memory + fv_jpeg_packed_bytes(&jpeg->scan));
    stages->decode(x->stream, image, &jpeg->scan, accepted);
    return fv_wait(x) && !*accepted;
}

static FvImage load_jpeg(FvInput *input, FvExec *x)
{
    Jpeg *jpeg = input->state;
    if (jpeg->is_for_device) {
        FvImage image = fv_interleaved(input->stored, fv_new(x, input->stored).data);
        if (!device_refuses(jpeg, x, image))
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
    const FvJpegHostDecoder *host = &((const Jpeg *)input->state)->host;
    return host->has_many_scans || host->info.arith_code || host->info.num_components == 4;
}

static void close_jpeg(FvInput *input)
{
    Jpeg *jpeg = input->state;
    fv_pool_free(input->device->host_pool, jpeg->memory);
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
