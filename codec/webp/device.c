#include "codec/webp/device.h"

#include "backend/codec/webp_stages.h"
#include "codec/metadata/xmp.h"
#include "codec/webp/alpha.h"
#include "codec/webp/container.h"

static bool has_alpha(const FvSink *sink)
{
    return sink->pixels.channels % 2 == 0;
}

static bool queue_frame(FvSink *sink, FvExec *x, FvImage image)
{
    FvWebpState *state = sink->state;
    const FvWebpStages *stages = sink->device->backend->webp;
    /* The wavefront's steps take time, but leave most of the device to other jobs. */
    double steps = (image.width + 2.0 * image.height) / FV_VP8_MACROBLOCK;
    double work = 2e7 * steps + 6e3 * (double)fv_pixel_count(image);
    if (!fv_enqueue(x, work, stages->encode_scratch(image)))
        return false;
    if (!state->frame) {
        FvPool *pool = state->alpha_chunk.pool = sink->device->host_pool;
        state->frame = fv_take_memory(pool, fv_vp8_frame_bound(image), x->error);
        state->frame_size = fv_take_memory(pool, sizeof *state->frame_size, x->error);
        if (has_alpha(sink))
            state->alpha = fv_take_memory(pool, fv_pixel_count(image), x->error);
    }
    if (fv_is_live(x))
        stages->encode(x->stream, state->frame, state->frame_size, state->alpha, image,
                       sink->options.quality);
    return fv_is_live(x);
}

static bool write_file(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    FvWebpState *state = sink->state;
    if (*state->frame_size == 0)
        return fv_webp_refuse_detail(error);
    if (state->alpha) {
        FvImage shape = fv_shape(sink->pixels.width, sink->pixels.height, 1, FV_U8);
        if (!fv_webp_compress_alpha(&state->alpha_chunk, fv_planar(shape, state->alpha), cancel,
                                    error))
            return false;
        fv_pool_free(sink->device->host_pool, state->alpha);
        state->alpha = NULL;
    }
    sink->file.size = 0;
    return fv_webp_write_lossy(&sink->file, sink->pixels,
                               (FvBytes){state->alpha_chunk.data, state->alpha_chunk.size},
                               (FvBytes){state->frame, *state->frame_size}, error) &&
           fv_webp_add_metadata(&sink->file, &sink->metadata, error);
}

static bool fits_at(FvSink *sink, FvExec *x, FvImage image, int quality)
{
    sink->options.quality = quality;
    return queue_frame(sink, x, image) && fv_wait(x) &&
           write_file(sink, x->stream->cancel, x->error) &&
           sink->file.size <= (size_t)sink->options.max_bytes;
}

/* The sink would search on the host, where the pixels are not. This leaves the frame of the highest
 * quality that fits, or that of quality 1. */
static void search_quality(FvSink *sink, FvExec *x, FvImage image)
{
    int fits = 0, too_high = sink->options.quality;
    if (fits_at(sink, x, image, too_high))
        return;
    while (too_high - fits > 1) {
        int quality = (fits + too_high) / 2;
        *(fits_at(sink, x, image, quality) ? &fits : &too_high) = quality;
    }
    if (fits && sink->options.quality != fits)
        fits_at(sink, x, image, fits);
}

void fv_webp_store_on_device(FvSink *sink, FvExec *x, FvImage image)
{
    if (sink->options.max_bytes && !sink->is_one_of_pages && fv_is_live(x))
        search_quality(sink, x, image);
    else
        queue_frame(sink, x, image);
}

/* The file is there twice more while it gets its metadata. */
size_t fv_webp_device_host_bytes(const FvSink *sink)
{
    size_t frame = fv_vp8_frame_bound(sink->pixels);
    size_t alpha = has_alpha(sink) ? fv_pixel_count(sink->pixels) : 0;
    size_t file = frame + alpha + sink->metadata.profile.size + FV_MAX_XMP + FV_MAX_EXIF;
    return frame + FV_MAX(alpha ? alpha + fv_webp_alpha_bytes(sink->pixels) : 0, alpha + 3 * file);
}

bool fv_webp_encode_from_device(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    bool done = write_file(sink, cancel, error);
    fv_webp_close_state(sink);
    return done;
}

void fv_webp_close_state(FvSink *sink)
{
    FvWebpState *state = sink->state;
    fv_pool_free(sink->device->host_pool, state->frame);
    fv_pool_free(sink->device->host_pool, state->frame_size);
    fv_pool_free(sink->device->host_pool, state->alpha);
    fv_buffer_free(&state->alpha_chunk);
    *state = (FvWebpState){0};
}
