/* Adds pages to a file. Of an animation, it holds only the last frame's pixels. */
#include "codec/writer.h"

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

static bool add_frame(FvSink *sink, FvPages *pages, FvTiming timing, bool is_last,
                      const FvCancelToken *cancel, FvError *error)
{
    if (timing.is_hidden)
        return true;
    if (!timing.is_timed)
        timing.milliseconds = USUAL_MILLISECONDS;
    FvImage before = pages->last_page, image = sink->pixels;
    if (before.data && (before.width != image.width || before.height != image.height))
        return fv_fail_parameter(error, FV_UNUSABLE, "format",
                                 "An animation's frames have one size, and this is %d by %d after "
                                 "%d by %d. End with resize:width=W,height=H,fit=pad.",
                                 image.width, image.height, before.width, before.height);
    image.data = fv_take_memory(pages->file.pool, fv_image_bytes(image), error);
    if (!image.data)
        return false;
    memcpy(image.data, sink->pixels.data, fv_image_bytes(image));
    FvNewFrame frame = {image, changed_area(before, image), timing, is_last};
    bool done = sink->writer->add_frame(sink, pages, &frame, cancel, error);
    fv_pool_free(pages->file.pool, before.data);
    pages->last_page = image;
    pages->milliseconds += timing.milliseconds;
    if (is_last) {
        fv_pool_free(pages->file.pool, image.data);
        pages->last_page.data = NULL;
    }
    return done;
}

static bool fits_stack(FvImage image, FvImage before, FvError *error)
{
    return !before.channels ||
           (image.width == before.width && image.height == before.height &&
            image.depth == before.depth && image.channels == before.channels &&
            image.type == before.type) ||
           fv_fail(error, FV_UNUSABLE,
                   "The result is %s here, and was %s at first, so they make no stack. Give all "
                   "one size.",
                   fv_extent_text(image).text, fv_extent_text(before).text);
}

bool fv_sink_add_page(FvSink *sink, FvPages *pages, FvTiming timing, bool is_last,
                      const FvCancelToken *cancel, FvError *error)
{
    if (sink->writer->add_frame)
        return add_frame(sink, pages, timing, is_last, cancel, error);
    if (fv_sink_is_time_lapse(sink) && !fits_stack(sink->pixels, pages->last_page, error))
        return false;
    pages->last_page = fv_interleaved(sink->pixels, NULL);
    return fv_cancel_check(cancel, error) && sink->writer->add_page(sink, pages, cancel, error);
}

size_t fv_sink_page_bytes(const FvSink *sink)
{
    return sink->writer->page_bytes(sink);
}

void fv_pages_free(FvPages *pages)
{
    fv_buffer_free(&pages->file);
    fv_pool_free(pages->file.pool, pages->last_page.data);
    *pages = (FvPages){.file = pages->file};
}
