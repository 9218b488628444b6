/* Writes WebP: lossy, or lossless at quality 100. */
#include "codec/writer.h"
#include "codec/webp/animation.h"
#include "codec/xmp.h"

#include <webp/encode.h>
#include <webp/mux.h>

enum {
    LOSSLESS_QUALITY = 100,
    FAST_EFFORT = 2, /* libwebp's lossy methods run from 0 to 6, and its lossless levels to 9 */
    SMALL_EFFORT = 5,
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
    config->method = options->compression == FV_COMPRESS_SMALL ? SMALL_EFFORT : FAST_EFFORT;
    config->exact = options->quality == LOSSLESS_QUALITY; /* also under clear pixels */
    return !config->exact || WebPConfigLosslessPreset(config, config->method);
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

static bool add_chunk(WebPMux *mux, const char *type, FvBytes data)
{
    return !data.size ||
           WebPMuxSetChunk(mux, type, &(WebPData){data.data, data.size}, false) == WEBP_MUX_OK;
}

static bool add_metadata(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    char room[FV_MAX_XMP];
    uint8_t exif[FV_MAX_EXIF];
    FvBytes xmp = fv_xmp_write(metadata, room);
    if (!metadata->profile.size && !xmp.size)
        return true;
    WebPMux *mux = WebPMuxCreate(&(WebPData){file->data, file->size}, false);
    WebPData whole = {0};
    bool done = mux && add_chunk(mux, "ICCP", metadata->profile) && add_chunk(mux, "XMP ", xmp) &&
                add_chunk(mux, "EXIF", fv_exif_write(&metadata->credits, exif)) &&
                WebPMuxAssemble(mux, &whole) == WEBP_MUX_OK;
    WebPMuxDelete(mux);
    file->size = 0;
    done = done ? fv_buffer_append(file, whole.bytes, whole.size, error) : fv_out_of_memory(error);
    WebPDataClear(&whole);
    return done;
}

static bool refuse(WebPEncodingError cause, FvError *error)
{
    if (cause == VP8_ENC_ERROR_PARTITION0_OVERFLOW || cause == VP8_ENC_ERROR_PARTITION_OVERFLOW)
        return fv_fail_parameter(error, FV_UNUSABLE, "format",
                                 "The result has more detail than a WebP file can hold. Lower the "
                                 "quality, resize it, or ask for format=jpeg.");
    return fv_out_of_memory(error);
}

static bool encode_webp(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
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
    return add_metadata(&sink->file, &sink->metadata, error);
}

/* libwebp 1.2.4 took at most 41 bytes a pixel where it is lossless, as it always is for alpha, 29
 * where it searches for a small lossy file, and else 10. */
static size_t webp_host_bytes(const FvSink *sink)
{
    bool has_alpha = sink->pixels.channels % 2 == 0;
    size_t for_each_pixel = sink->options.quality == LOSSLESS_QUALITY || has_alpha ? 48
                            : sink->options.compression == FV_COMPRESS_SMALL       ? 36
                                                                                   : 16;
    return fv_image_bytes(sink->pixels) + for_each_pixel * fv_pixel_count(sink->pixels) +
           3 * sink->metadata.profile.size;
}

const FvWriter fv_webp_writer = {
    .max_depth = 8,
    .max_side = WEBP_MAX_DIMENSION,
    .keeps_alpha = true,
    .color_tags = FV_TAG_RGB_PROFILE,
    .host_bytes = webp_host_bytes,
    .encode = encode_webp,
    .add_frame = fv_webp_add_frame,
    .frame_bytes = fv_webp_frame_bytes,
};
