/* Reads JPEG. A plain file of some size goes to the back end's decoder, if it has one, and its scan
 * is checked here. libjpeg takes the rest, and whatever fails on that way. Only the file decides
 * which it is, so its pixels never depend on the load. */
#include "codec/jpeg/decoder.h"
#include "codec/jpeg/pack.h"
#include "codec/jpeg/scan.h"
#include "core/arena.h"
#include "core/jpeg_stages.h"

enum {
    MIN_DEVICE_PIXELS = 128 << 10, /* libjpeg is done with fewer before the device would be */
    MAX_DEVICE_SIDE = 16384,       /* the hardware's limit */
    MAX_SHRINK = 8,
};

typedef struct {
    FvJpegHostDecoder host;
    FvJpegDecoder device_decoder; /* that this file is meant for */
    FvJpegTicket *ticket;         /* once it has been submitted and found sound */
    bool is_for_kernels;
    FvJpegScan scan;
    uint8_t *memory; /* the packed scan, and after it the kernels' verdict */
} Jpeg;

static const FvJpegStages *stages(const FvSource *source)
{
    return source->device->backend->jpeg;
}

static bool open_jpeg(FvSource *source, FvError *error)
{
    Jpeg *jpeg = source->state;
    if (!fv_jpeg_read_header(&jpeg->host, source, error))
        return false;
    FvImage shape = source->stored;
    if (stages(source) && stages(source)->decoder && fv_pixel_count(shape) >= MIN_DEVICE_PIXELS &&
        FV_MAX(shape.width, shape.height) <= MAX_DEVICE_SIDE && fv_jpeg_is_plain(&jpeg->host.info))
        jpeg->device_decoder = stages(source)->decoder(source->device);
    if (jpeg->device_decoder != FV_JPEG_HARDWARE)
        jpeg->device_decoder = FV_JPEG_NO_DECODER;
    jpeg->is_for_kernels = !jpeg->device_decoder && stages(source) &&
                           fv_pixel_count(shape) >= MIN_DEVICE_PIXELS &&
                           fv_jpeg_plan_scan(&jpeg->scan, &jpeg->host.info, jpeg->host.scan.size);
    if (jpeg->device_decoder)
        source->scratch_bytes += fv_jpeg_walk_scratch(jpeg->host.scan.size);
    else if (jpeg->is_for_kernels)
        source->scratch_bytes += fv_jpeg_packed_bytes(&jpeg->scan);
    else
        source->max_shrink = MAX_SHRINK;
    return true;
}

static void drop_ticket(FvSource *source)
{
    Jpeg *jpeg = source->state;
    if (jpeg->ticket)
        stages(source)->discard(jpeg->ticket);
    jpeg->ticket = NULL;
}

static bool submit(FvSource *source, FvBytes scan, FvError *error)
{
    Jpeg *jpeg = source->state;
    FvBytes file = {source->file.data, (size_t)(scan.data + scan.size - source->file.data)};
    jpeg->ticket = stages(source)->submit(source->device, file, source->stored);
    return jpeg->ticket || fv_out_of_memory(error);
}

/* Leaves a ticket if the scan is sound. The hardware takes about as long as the walk does, so the
 * two run side by side. */
static bool offer_to_device(FvSource *source, FvError *error)
{
    Jpeg *jpeg = source->state;
    const struct jpeg_decompress_struct *info = &jpeg->host.info;
    FvBytes scan = {jpeg->host.scan.data, fv_jpeg_measure_scan(info, jpeg->host.scan)};
    if (scan.size == 0)
        return true;
    if (jpeg->device_decoder == FV_JPEG_HARDWARE && !submit(source, scan, error))
        return false;

    FvPool *pool = source->device->host_pool;
    void *scratch = fv_take_memory(pool, fv_jpeg_walk_scratch(scan.size), error);
    bool is_sound = scratch && fv_jpeg_walk_scan(info, scan, scratch);
    fv_pool_free(pool, scratch);
    if (is_sound)
        return jpeg->ticket || submit(source, scan, error);
    drop_ticket(source);
    return !fv_failed(error);
}

static bool decode_jpeg(FvSource *source, const FvWatch *watch, FvError *error)
{
    Jpeg *jpeg = source->state;
    if (jpeg->is_for_kernels) {
        size_t size = fv_jpeg_packed_bytes(&jpeg->scan) + sizeof(bool);
        jpeg->memory = fv_take_memory(source->device->host_pool, size, error);
        if (!jpeg->memory)
            return false;
        jpeg->is_for_kernels =
            fv_jpeg_pack_scan(&jpeg->scan, &jpeg->host.info, jpeg->host.scan, jpeg->memory);
        if (jpeg->is_for_kernels)
            return true;
    }
    if (jpeg->device_decoder && !offer_to_device(source, error))
        return false;
    return jpeg->ticket || fv_jpeg_decode_on_host(&jpeg->host, watch, error);
}

static bool notify_jpeg(FvSource *source, void (*ready)(void *context), void *context)
{
    FvJpegTicket *ticket = ((const Jpeg *)source->state)->ticket;
    if (ticket)
        stages(source)->notify(ticket, ready, context);
    return ticket != NULL;
}

/* False where the kernels refuse the scan. */
static bool decode_by_kernels(const FvSource *source, FvExec *x, FvImage image)
{
    const Jpeg *jpeg = source->state;
    if (!fv_enqueue(x, 100.0 * (double)fv_sample_count(image),
                    stages(source)->decode_scratch(&jpeg->scan)))
        return true;
    bool *accepted = (bool *)(jpeg->memory + fv_jpeg_packed_bytes(&jpeg->scan));
    stages(source)->decode(x->stream, image, &jpeg->scan, accepted);
    return !fv_wait(x) || *accepted;
}

static FvImage load_jpeg(FvSource *source, FvExec *x)
{
    Jpeg *jpeg = source->state;
    if (!jpeg->is_for_kernels && (x->stream ? !jpeg->ticket : !jpeg->device_decoder))
        return fv_source_upload(source, x);

    FvImage image = fv_interleaved(source->stored, fv_new(x, source->stored).data);
    if (jpeg->is_for_kernels
            ? decode_by_kernels(source, x, image)
            : !fv_enqueue(x, (double)fv_sample_count(image), fv_image_bytes(image)) ||
                  stages(source)->collect(x->stream, image, jpeg->ticket) || fv_failed(x->error))
        return image;

    /* Too rare to be worth a way back to the host pool. */
    fv_release(x, image, (FvImage){0});
    fv_jpeg_decode_on_host(&jpeg->host, x->stream->watch, x->error);
    return fv_source_upload(source, x);
}

static void close_jpeg(FvSource *source)
{
    Jpeg *jpeg = source->state;
    drop_ticket(source);
    fv_pool_free(source->device->host_pool, jpeg->memory);
    fv_jpeg_close_decoder(&jpeg->host);
}

const FvReader fv_jpeg_reader = {
    .state_size = sizeof(Jpeg),
    .open = open_jpeg,
    .decode = decode_jpeg,
    .notify = notify_jpeg,
    .load = load_jpeg,
    .close = close_jpeg,
};
