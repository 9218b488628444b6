#include "codec/png/animation.h"

#include "backend/codec/png_stages.h"
#include "codec/bytes.h"
#include "codec/png/rare.h"

enum { FCTL_BYTES = 26, SEQUENCE_BYTES = 4 };
enum { KEEP, CLEAR, RESTORE }; /* what becomes of a frame's area before the next is drawn */

typedef struct {
    uint32_t width, height, left, top;
    int disposal;
    bool blends;
} Frame;

typedef struct {
    FvSource *source;
    const FvPngLayout *layout;
    FvBytes rest;  /* the chunks from the next frame on */
    FvBuffer file; /* one frame, as a PNG of its own */
    void *pixels;  /* of that frame */
} Player;

static size_t frame_file_bound(const FvSource *source)
{
    return source->file.size; /* a frame's chunks are among the file's */
}

size_t fv_png_page_scratch(const FvSource *source)
{
    return fv_image_bytes(source->stored) + frame_file_bound(source);
}

/* Reads up to and including the next fcTL chunk. */
static bool next_frame(Player *player, Frame *frame, FvError *error)
{
    const FvSource *source = player->source;
    FvChunk chunk;
    do {
        if (!fv_chunk_next(&player->rest, &chunk))
            return fv_source_truncated(source, error);
    } while (!fv_chunk_is(chunk, "fcTL"));
    if (!fv_png_check_chunk(source, chunk, error))
        return false;
    if (chunk.size != FCTL_BYTES)
        return fv_source_damaged(source, error, "an fcTL chunk has the wrong size");
    const uint8_t *at = chunk.data + SEQUENCE_BYTES;
    *frame = (Frame){fv_be32(at),      fv_be32(at + 4), fv_be32(at + 8),
                     fv_be32(at + 12), at[20],          at[21] != 0};
    if (frame->width == 0 || frame->height == 0 ||
        (int64_t)frame->left + frame->width > source->stored.width ||
        (int64_t)frame->top + frame->height > source->stored.height)
        return fv_source_damaged(source, error, "a frame lies outside the picture");
    return true;
}

static bool copy_chunk(FvBuffer *file, FvChunk chunk, FvError *error)
{
    return !chunk.data || fv_chunk_append(file, fv_chunk_type(chunk), chunk, error);
}

/* Rewrites the frame whose fcTL chunk was just read as a still PNG. */
static bool extract_frame(Player *player, Frame frame, FvError *error)
{
    FvBuffer *file = &player->file;
    uint8_t header[FV_IHDR_BYTES];
    memcpy(header, player->layout->header.data, sizeof header);
    fv_put_be32(header, frame.width);
    fv_put_be32(header + 4, frame.height);
    file->size = 0;
    bool ok = fv_buffer_append(file, FV_PNG_SIGNATURE, FV_PNG_SIGNATURE_BYTES, error) &&
              fv_chunk_append(file, "IHDR", (FvBytes){header, sizeof header}, error) &&
              copy_chunk(file, player->layout->palette, error) &&
              copy_chunk(file, player->layout->transparency, error);
    FvBytes rest = player->rest;
    for (FvChunk chunk; ok && fv_chunk_next(&rest, &chunk) && !fv_chunk_is(chunk, "fcTL");) {
        bool numbered = fv_chunk_is(chunk, "fdAT");
        if (numbered || fv_chunk_is(chunk, "IDAT"))
            ok = fv_png_check_chunk(player->source, chunk, error) &&
                 fv_chunk_append(file, "IDAT", fv_bytes_from(chunk, numbered ? SEQUENCE_BYTES : 0),
                                 error);
    }
    return ok && fv_chunk_append(file, "IEND", (FvBytes){0}, error);
}

static float load(const void *samples, size_t at, FvType type)
{
    return type == FV_U16 ? fv_from_u16(((const uint16_t *)samples)[at])
                          : fv_from_u8(((const uint8_t *)samples)[at]);
}

static void store(void *samples, size_t at, FvType type, float value)
{
    if (type == FV_U16)
        ((uint16_t *)samples)[at] = fv_to_u16(value);
    else
        ((uint8_t *)samples)[at] = fv_to_u8(value);
}

static void blend_row(void *below, const void *above, FvImage shape)
{
    size_t channels = (size_t)shape.channels;
    for (size_t pixel = 0; pixel < (size_t)shape.width * channels; pixel += channels) {
        size_t alpha = pixel + channels - 1;
        float cover = load(above, alpha, shape.type);
        if (cover == 0)
            continue;
        float through = load(below, alpha, shape.type) * (1 - cover);
        for (size_t at = pixel; at < alpha; at++) {
            float sum = load(above, at, shape.type) * cover + load(below, at, shape.type) * through;
            store(below, at, shape.type, sum / (cover + through));
        }
        store(below, alpha, shape.type, cover + through);
    }
}

static uint8_t *canvas_row(FvImage canvas, Frame frame, int y)
{
    return fv_window(canvas, (int)frame.left, (int)frame.top + y, (int)frame.width, 1).data;
}

static bool draw(Player *player, Frame frame, const FvCancelToken *cancel, FvError *error)
{
    FvImage canvas = player->source->stored;
    FvImage image =
        fv_interleaved(fv_resized(canvas, (int)frame.width, (int)frame.height), player->pixels);
    if (!extract_frame(player, frame, error) ||
        !fv_png_read_rare(player->source, (FvBytes){player->file.data, player->file.size}, image,
                          cancel, error))
        return false;
    size_t row_bytes = fv_png_row_bytes(image);
    for (int y = 0; y < image.height; y++) {
        const uint8_t *row = (const uint8_t *)image.data + (size_t)y * row_bytes;
        if (frame.blends && canvas.alpha != FV_NO_ALPHA)
            blend_row(canvas_row(canvas, frame, y), row, image);
        else
            memcpy(canvas_row(canvas, frame, y), row, row_bytes);
    }
    return true;
}

static void clear(FvImage canvas, Frame frame)
{
    for (int y = 0; y < (int)frame.height; y++)
        memset(canvas_row(canvas, frame, y), 0, frame.width * (size_t)fv_png_pixel_bytes(canvas));
}

/* An earlier frame that is to be cleared or undone need not be decoded at all. */
static bool play(Player *player, int page, const FvCancelToken *cancel, FvError *error)
{
    for (int shown = 0;;) {
        Frame frame = {0};
        if (!fv_cancel_check(cancel, error) || !next_frame(player, &frame, error))
            return false;
        shown += player->rest.data > player->layout->image_data.chunks.data;
        if (shown == page)
            return draw(player, frame, cancel, error);
        if (frame.disposal == CLEAR)
            clear(player->source->stored, frame);
        else if (frame.disposal != RESTORE && !draw(player, frame, cancel, error))
            return false;
    }
}

bool fv_png_read_page(FvSource *source, const FvPngLayout *layout, int page,
                      const FvCancelToken *cancel, FvError *error)
{
    FvPool *pool = source->device->host_pool;
    size_t size = fv_image_bytes(source->stored);
    void *canvas = fv_source_pixels(source, error);
    if (!canvas)
        return false;
    memset(canvas, 0, size);
    Player player = {source, layout, layout->chunks, {.pool = pool}, NULL};
    player.pixels = fv_take_memory(pool, size, error);
    bool ok = player.pixels && fv_buffer_reserve(&player.file, frame_file_bound(source), error) &&
              play(&player, page, cancel, error);
    fv_buffer_free(&player.file);
    fv_pool_free(pool, player.pixels);
    return ok;
}
