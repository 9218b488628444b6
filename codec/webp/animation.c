/* Encodes what has changed in each frame as a still image, and moves its chunks into the animation.
 * libwebp's own encoder of animations would tie a helper to the job for all its frames. */
#include "codec/webp/animation.h"

#include "codec/animation.h"
#include "codec/bytes.h"
#include "codec/webp/chunks.h"
#include "codec/webp/container.h"
#include "codec/webp/device.h"

enum { FLAGS_AT = FV_WEBP_FIRST_CHUNK + FV_RIFF_HEAD, MAX_MILLISECONDS = (1 << 24) - 1 };

static bool copy_chunk(FvBuffer *file, FvBytes still, const char *type, int flag, FvError *error)
{
    FvBytes chunk = fv_webp_find_chunk(still, type);
    if (!chunk.data)
        return true;
    file->data[FLAGS_AT] |= flag;
    return fv_riff_append_padded(
        file, (FvBytes){chunk.data - FV_RIFF_HEAD, chunk.size + FV_RIFF_HEAD}, error);
}

static bool begin_file(FvBuffer *file, const FvNewFrame *frame, FvBytes still, FvError *error)
{
    uint8_t header[FLAGS_AT + FV_VP8X_BYTES], loop[FV_RIFF_HEAD + FV_ANIM_BYTES];
    fv_webp_put_vp8x(mempcpy(fv_riff_put_head(header, "RIFF", 0), "WEBP", 4), FV_VP8X_ANIMATION,
                     frame->image);
    fv_put_le(fv_put_le(fv_riff_put_head(loop, "ANIM", FV_ANIM_BYTES), 0, 4),
              FV_MIN(frame->timing.plays, UINT16_MAX), 2);
    return fv_buffer_append(file, header, sizeof header, error) &&
           copy_chunk(file, still, "ICCP", FV_VP8X_PROFILE, error) &&
           fv_buffer_append(file, loop, sizeof loop, error);
}

static bool append_frame(FvBuffer *file, const FvNewFrame *frame, FvBytes still, FvError *error)
{
    FvBytes bitstream = fv_webp_bitstream(still, FV_WEBP_FIRST_CHUNK);
    if (!bitstream.data)
        return fv_fail(error, FV_UNUSABLE, "The WebP encoder gave no image. Ask for format=gif.");
    FvRectangle area = frame->changed;
    const int fields[] = {area.left / 2, area.top / 2, area.width - 1, area.height - 1,
                          FV_MIN(frame->timing.milliseconds, MAX_MILLISECONDS)};
    uint8_t head[FV_RIFF_HEAD + FV_ANMF_BYTES];
    uint8_t *at = fv_riff_put_head(head, "ANMF", FV_ANMF_BYTES + FV_ROUND_UP(bitstream.size, 2));
    for (int i = 0; i < FV_COUNT(fields); i++)
        at = fv_put_le(at, (size_t)fields[i], 3);
    *at = FV_ANMF_DOES_NOT_BLEND;
    file->data[FLAGS_AT] |= frame->image.channels % 2 == 0 ? FV_VP8X_ALPHA : 0;
    return fv_buffer_append(file, head, sizeof head, error) &&
           fv_riff_append_padded(file, bitstream, error);
}

/* The back end has encoded the whole frame by now. That serves if nearly all of it has changed. */
static bool encode_changes(FvSink *sink, FvNewFrame *frame, const FvCancelToken *cancel,
                           FvError *error)
{
    const FvWebpState *state = sink->state;
    FvRectangle area = frame->changed;
    FvImage changed = fv_window(frame->image, area.left, area.top, area.width, area.height);
    if (state->frame && 10 * fv_pixel_count(changed) >= 9 * fv_pixel_count(frame->image)) {
        frame->changed = (FvRectangle){0, 0, frame->image.width, frame->image.height};
        return fv_webp_encode_from_device(sink, cancel, error);
    }
    sink->pixels = fv_interleaved(changed, sink->pixels.data);
    fv_animation_draw(sink->pixels, changed, false);
    sink->options.max_bytes = 0; /* it is the whole file's */
    return fv_sink_encode(sink, cancel, error);
}

bool fv_webp_add_frame(FvSink *sink, FvPages *pages, const FvNewFrame *frame,
                       const FvCancelToken *cancel, FvError *error)
{
    FvBuffer *file = &pages->file;
    FvNewFrame encoded = *frame;
    if (!encode_changes(sink, &encoded, cancel, error))
        return false;
    FvBytes still = fv_sink_file(sink);
    bool done = (file->size > 0 || begin_file(file, frame, still, error)) &&
                append_frame(file, &encoded, still, error) &&
                (!frame->is_last || (copy_chunk(file, still, "EXIF", FV_VP8X_EXIF, error) &&
                                     copy_chunk(file, still, "XMP ", FV_VP8X_XMP, error)));
    if (done)
        fv_riff_put_head(file->data, "RIFF", file->size - FV_RIFF_HEAD);
    return done;
}

/* Noise takes about 4 bytes a pixel where it is lossless. */
size_t fv_webp_frame_bytes(const FvSink *sink)
{
    return 5 * fv_pixel_count(sink->pixels) + sink->metadata.profile.size + 32 * FV_KIB;
}
