#include "codec/png/animation.h"

#include "codec/animation.h"
#include "codec/bytes.h"
#include "codec/png/decode.h"

enum { FCTL_BYTES = 26 };

/* Returns the chunks before the next fcTL chunk, and leaves that first in `rest`. */
static FvBytes skip_to_frame(FvBytes *rest)
{
    FvBytes before = *rest, after = *rest;
    for (FvChunk chunk; fv_chunk_next(&after, &chunk) && !fv_chunk_is(chunk, "fcTL");)
        *rest = after;
    before.size -= rest->size;
    return before;
}

/* An fcTL chunk has a fraction of a second, whose denominator is 100 where it is 0. */
static int milliseconds_of(FvChunk control)
{
    uint64_t numerator = fv_number_at(control, FV_APNG_SEQUENCE_BYTES + 16, 2, true);
    uint64_t denominator = fv_number_at(control, FV_APNG_SEQUENCE_BYTES + 18, 2, true);
    denominator = denominator ? denominator : 100;
    return (int)((1000 * numerator + denominator / 2) / denominator);
}

void fv_png_time_first_page(FvInput *input)
{
    const FvPngLayout *layout = input->state;
    FvBytes rest = layout->chunks;
    skip_to_frame(&rest);
    FvChunk chunk;
    input->header.timing.is_hidden = !layout->image_is_frame;
    if (fv_chunk_next(&rest, &chunk))
        input->header.timing.milliseconds = milliseconds_of(chunk);
}

static bool next_frame(FvInput *input, uint64_t *offset, FvFrame *frame, FvError *error)
{
    const FvPngLayout *layout = input->state;
    FvBytes rest = fv_bytes_from(layout->chunks, *offset);
    skip_to_frame(&rest);
    FvChunk chunk;
    if (!fv_chunk_next(&rest, &chunk))
        return fv_input_truncated(input, error);
    if (!fv_png_check_chunk(input, chunk, error))
        return false;
    if (chunk.size != FCTL_BYTES)
        return fv_input_damaged(input, error, "an fcTL chunk has the wrong size");
    const uint8_t *at = chunk.data + FV_APNG_SEQUENCE_BYTES;
    int64_t width = fv_be32(at), height = fv_be32(at + 4);
    int64_t left = fv_be32(at + 8), top = fv_be32(at + 12);
    if (width == 0 || height == 0 || left + width > input->stored.width ||
        top + height > input->stored.height)
        return fv_input_damaged(input, error, "a frame lies outside the image");
    FvDisposal disposal = at[20] <= FV_DISPOSE_RESTORE ? at[20] : FV_DISPOSE_KEEP;
    *frame = (FvFrame){(int)left,
                       (int)top,
                       (int)width,
                       (int)height,
                       disposal,
                       at[21] != 0,
                       milliseconds_of(chunk),
                       skip_to_frame(&rest)};
    *offset = layout->chunks.size - rest.size;
    return true;
}

static bool draw_frame(FvInput *input, const FvFrame *frame, FvImage area,
                       const FvCancelToken *cancel, FvError *error)
{
    FvPngLayout layout = *(const FvPngLayout *)input->state;
    layout.lines = fv_png_lines(&layout, area.width, area.height);
    layout.image_data = (FvPngImageData){.chunks = frame->data};
    layout.cut_data = (FvBytes){0};
    layout.is_scattered = true;

    FvPool *pool = input->device->host_pool;
    FvImage image = fv_interleaved(area, fv_take_memory(pool, fv_image_bytes(area), error));
    bool ok = image.data && fv_png_decode(input, &layout, image, cancel, error);
    if (ok)
        fv_animation_draw(area, image, frame->blends);
    fv_pool_free(pool, image.data);
    return ok;
}

bool fv_png_decode_page(FvInput *input, int page, const FvCancelToken *cancel, FvError *error)
{
    static const FvFrameReader frames = {next_frame, draw_frame};
    const FvPngLayout *layout = input->state;
    return fv_animation_decode(input, &frames, 0, page - !layout->image_is_frame, cancel, error);
}
