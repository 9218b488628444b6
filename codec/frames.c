/* Adds frames to an animation, and holds only the last one's pixels. */
#include "codec/frames.h"

#include <string.h>

enum { USUAL_MILLISECONDS = 100 };

static FvRectangle changed_area(FvImage before, FvImage image)
{
    if (!before.data || before.channels != image.channels)
        return (FvRectangle){0, 0, image.width, image.height};
    ptrdiff_t row_bytes = image.y_stride, first = row_bytes, last = 0;
    int top = image.height, bottom = 0;
    for (int y = 0; y < image.height; y++) {
        const uint8_t *a = (const uint8_t *)before.data + y * row_bytes;
        const uint8_t *b = (const uint8_t *)image.data + y * row_bytes;
        if (memcmp(a, b, (size_t)row_bytes) == 0)
            continue;
        top = FV_MIN(top, y);
        bottom = y;
        ptrdiff_t start = 0, end = row_bytes - 1;
        while (start < first && a[start] == b[start])
            start++;
        while (end > last && a[end] == b[end])
            end--;
        first = start;
        last = end;
    }
    if (top > bottom)
        return (FvRectangle){0, 0, 1, 1};
    int left = (int)(first / image.channels) & ~1;
    top &= ~1;
    return (FvRectangle){left, top, (int)(last / image.channels) + 1 - left, bottom + 1 - top};
}

bool fv_sink_add_frame(FvSink *sink, FvBuffer *file, FvAnimation *animation, FvTiming timing,
                       bool is_last, const FvCancelToken *cancel, FvError *error)
{
    if (timing.is_hidden)
        return true;
    if (!timing.is_timed)
        timing.milliseconds = USUAL_MILLISECONDS;
    FvImage before = animation->last_frame, image = sink->pixels;
    if (before.data && (before.width != image.width || before.height != image.height))
        return fv_fail_parameter(error, FV_UNUSABLE, "format",
                                 "An animation's frames have one size, and this is %d by %d after "
                                 "%d by %d. End with resize:width=W,height=H,fit=pad.",
                                 image.width, image.height, before.width, before.height);
    image.data = fv_take_memory(file->pool, fv_image_bytes(image), error);
    if (!image.data)
        return false;
    memcpy(image.data, sink->pixels.data, fv_image_bytes(image));
    FvNewFrame frame = {image, changed_area(before, image), timing, is_last};
    bool done = sink->writer->add_frame(sink, file, animation, &frame, cancel, error);
    fv_animation_close(animation, file->pool);
    animation->last_frame = image;
    animation->milliseconds += timing.milliseconds;
    if (is_last)
        fv_animation_close(animation, file->pool);
    return done;
}

size_t fv_sink_frame_bytes(const FvSink *sink)
{
    return sink->writer->frame_bytes(sink);
}

void fv_animation_close(FvAnimation *animation, FvPool *pool)
{
    fv_pool_free(pool, animation->last_frame.data);
    animation->last_frame.data = NULL;
}
