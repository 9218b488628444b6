#include "codec/webp/video.h"

#include "backend/codec/video_engines.h"
#include "codec/webp/chunks.h"
#include "codec/webp/key_frame.h"
#include "core/parallel.h"

enum {
    MIN_PIXELS = 1 << 15,
    /* An engine does the work of about this many cores. With fewer, a busy daemon would lose. */
    CORES_AN_ENGINE = 5,
};

static bool find_frame(FvKeyFrame *frame, const FvInput *input)
{
    FvImage image = input->stored;
    uint64_t offset = input->coded_at;
    FvBytes chunk;
    return fv_riff_next(input->file, &offset, &chunk) && fv_riff_is(chunk, "VP8 ") &&
           fv_key_frame_parse(frame, chunk) && frame->width == image.width &&
           frame->height == image.height && fv_image_bytes(image) == 3 * fv_pixel_count(image) &&
           image.depth == 1;
}

static size_t frames_bytes(const FvKeyFrame *frame)
{
    return fv_key_frame_write_blank(NULL, frame, false) +
           fv_key_frame_write_blank(NULL, frame, true) +
           2 * fv_key_frame_write_padded(NULL, frame, 0);
}

static FvVp8Frames write_frames(uint8_t *at, const FvKeyFrame *frame)
{
    FvVp8Frames frames;
    for (int i = 0; i < FV_COUNT(frames.twins); i++) {
        frames.blanks[i] = (FvBytes){at, fv_key_frame_write_blank(at, frame, i > 0)};
        at += frames.blanks[i].size;
        frames.twins[i] = (FvBytes){at, fv_key_frame_write_padded(at, frame, i ? UINT8_MAX : 0)};
        at += frames.twins[i].size;
    }
    return frames;
}

static FvFastPlan plan(const FvInput *input)
{
    const FvVideoEngines *engines = input->device->backend->video;
    FvKeyFrame frame;
    if (!engines || !find_frame(&frame, input) ||
        FV_MIN(frame.width, frame.height) < FV_VP8_MIN_SIDE ||
        fv_pixel_count(input->stored) < MIN_PIXELS)
        return (FvFastPlan){0};
    FvVideoFormat format = {FV_VP8, frame.width, frame.height};
    if (engines->count(input->device, format) * CORES_AN_ENGINE < fv_parallel_width())
        return (FvFastPlan){0};
    return (FvFastPlan){.on_host = true, .scratch_bytes = frames_bytes(&frame)};
}

static bool decode(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    FvDevice *device = input->device;
    FvKeyFrame frame;
    if (!find_frame(&frame, input) || !fv_input_pixels(input, error))
        return false;
    uint8_t *room = fv_take_memory(device->host_pool, frames_bytes(&frame), error);
    if (!room)
        return false;
    FvVp8Frames frames = write_frames(room, &frame);
    bool done = device->backend->video->decode_vp8(device, input->stored, &frames, cancel, error);
    fv_pool_free(device->host_pool, room);
    return done;
}

const FvFastPath fv_webp_fast_path = {.plan = plan, .decode = decode};
