/* Writes WebP: lossy, or lossless at quality 100. A back end with its own encoder makes the usual
 * lossy file, and libwebp all others. */
#include "codec/writer.h"
#include "codec/webp/animation.h"
#include "codec/webp/container.h"
#include "codec/webp/device.h"

#include <webp/encode.h>

enum {
    LOSSLESS_QUALITY = 100,
    USUAL_METHOD = 4, /* libwebp's default. The lower ones that are faster give 7% more bytes */
    USUAL_LEVEL = 2,  /* where it is lossless */
    SMALL_EFFORT = 5, /* as either */
};

typedef struct {
    FvSink *sink;
    const FvCancelToken *cancel;
    FvError *error;
} Task;

static int on_bytes(const uint8_t *bytes, size_t size, const WebPPicture *picture)
{
    const Task *task = picture->custom_ptr;
    return fv_buffer_append(&task->sink->file, bytes, size, task->error);
}

static int on_progress(int percent, const WebPPicture *picture)
{
    (void)percent;
    const Task *task = picture->custom_ptr;
    return fv_cancel_check(task->cancel, task->error);
}

static bool configure(WebPConfig *config, const FvWriteOptions *options)
{
    if (!WebPConfigPreset(config, WEBP_PRESET_DEFAULT, (float)options->quality))
        return false;
    bool is_small = options->compression == FV_COMPRESS_SMALL;
    config->method = is_small ? SMALL_EFFORT : USUAL_METHOD;
    config->exact = options->quality == LOSSLESS_QUALITY; /* also under clear pixels */
    return !config->exact ||
           WebPConfigLosslessPreset(config, is_small ? SMALL_EFFORT : USUAL_LEVEL);
}

/* WebP has no gray. */
static bool import_gray(WebPPicture *picture, FvImage gray)
{
    picture->use_argb = true;
    if (!WebPPictureAlloc(picture))
        return false;
    const uint8_t *sample = gray.data;
    for (int y = 0; y < gray.height; y++) {
        uint32_t *row = picture->argb + (size_t)y * (size_t)picture->argb_stride;
        for (int x = 0; x < gray.width; x++, sample += gray.channels)
            row[x] = (uint32_t)(gray.channels == 2 ? sample[1] : UINT8_MAX) << 24 |
                     sample[0] * 0x010101U;
    }
    return true;
}

static bool import(WebPPicture *picture, FvImage image)
{
    picture->width = image.width;
    picture->height = image.height;
    if (image.channels < 3)
        return import_gray(picture, image);
    return (image.channels == 4 ? WebPPictureImportRGBA
                                : WebPPictureImportRGB)(picture, image.data, (int)image.y_stride);
}

static bool refuse(WebPEncodingError cause, FvError *error)
{
    bool is_too_detailed =
        cause == VP8_ENC_ERROR_PARTITION0_OVERFLOW || cause == VP8_ENC_ERROR_PARTITION_OVERFLOW;
    return is_too_detailed ? fv_webp_refuse_detail(error) : fv_out_of_memory(error);
}

static bool is_on_device(const FvSink *sink)
{
    return sink->device->backend->webp && sink->options.quality < LOSSLESS_QUALITY &&
           sink->options.compression != FV_COMPRESS_SMALL;
}

/* An animation's pixels tell what has changed, and libwebp encodes that where it is only a part. */
static bool needs_pixels(const FvSink *sink)
{
    return !is_on_device(sink) || sink->is_one_of_pages;
}

static void store_webp(FvSink *sink, FvExec *x, FvImage image)
{
    if (needs_pixels(sink))
        fv_sink_download(sink, x, image);
    if (is_on_device(sink))
        fv_webp_store_on_device(sink, x, image);
}

static bool encode_webp(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    if (!sink->pixels.data) /* the quality cannot tell, since max_bytes lowers it */
        return fv_webp_encode_from_device(sink, cancel, error);
    WebPConfig config;
    WebPPicture picture;
    if (!configure(&config, &sink->options) || !WebPPictureInit(&picture))
        return fv_fail(error, FV_INTERNAL, "libwebp is not the version that the daemon needs.");
    Task task = {sink, cancel, error};
    picture.use_argb = config.lossless;
    picture.custom_ptr = &task;
    picture.writer = on_bytes;
    picture.progress_hook = on_progress;
    bool done = import(&picture, sink->pixels) && WebPEncode(&config, &picture);
    WebPPictureFree(&picture);
    if (!done)
        return refuse(picture.error_code, error);
    return fv_webp_add_metadata(&sink->file, &sink->metadata, error);
}

/* libwebp 1.2.4 took at most 41 bytes a pixel where it is lossless, as it always is for alpha, and
 * else 29. */
static size_t libwebp_bytes(const FvSink *sink)
{
    bool has_alpha = sink->pixels.channels % 2 == 0;
    size_t for_each_pixel = sink->options.quality == LOSSLESS_QUALITY || has_alpha ? 48 : 36;
    return fv_image_bytes(sink->pixels) + for_each_pixel * fv_pixel_count(sink->pixels) +
           3 * sink->metadata.profile.size;
}

static size_t webp_host_bytes(const FvSink *sink)
{
    return (needs_pixels(sink) ? libwebp_bytes(sink) : 0) +
           (is_on_device(sink) ? fv_webp_device_host_bytes(sink) : 0);
}

const FvWriter fv_webp_writer = {
    .state_size = sizeof(FvWebpState),
    .max_depth = 8,
    .max_side = WEBP_MAX_DIMENSION,
    .keeps_alpha = true,
    .color_tags = FV_TAG_RGB_PROFILE,
    .store = store_webp,
    .host_bytes = webp_host_bytes,
    .encode = encode_webp,
    .add_frame = fv_webp_add_frame,
    .page_bytes = fv_webp_frame_bytes,
    .close = fv_webp_close_state,
};
