/* Writes GIF, with a palette for each frame. A pixel is clear where its alpha is under a half. */
#include "codec/writer.h"
#include "codec/gif/palette.h"
#include "codec/metadata/xmp.h"

#include <gif_lib.h>
#include <string.h>

enum { MAX_SIDE = 65535, TRAILER_BYTES = 1, BLOCK_BYTES = 4096 };
enum { TICK_MILLISECONDS = 10, LEAST_TICKS = 2 }; /* browsers show a shorter frame for ten */

typedef struct {
    FvBuffer *file;
    FvError *error;
} Output;

typedef struct {
    FvImage image; /* the whole canvas */
    FvRectangle area;
    FvImage below; /* what the canvas shows already, or no data */
    bool clears;   /* its area, when its time is over */
    int ticks;
    int plays; /* of the whole file */
} Frame;

static int on_write(GifFileType *gif, const GifByteType *bytes, int size)
{
    const Output *output = gif->UserData;
    return fv_buffer_append(output->file, bytes, (size_t)size, output->error) ? size : 0;
}

static bool is_clear(FvImage image, const uint8_t *pixel)
{
    return image.channels % 2 == 0 && pixel[image.channels - 1] < 128;
}

static bool has_clear_pixels(FvImage image)
{
    for (size_t i = 0; image.channels % 2 == 0 && i < fv_sample_count(image); i += image.channels)
        if (is_clear(image, (const uint8_t *)image.data + i))
            return true;
    return false;
}

/* A pixel that stays as it is lets the frame before show through, which compresses well. */
static void mark_clear_pixels(const Frame *frame, uint8_t *marks)
{
    FvImage image = frame->image;
    FvRectangle area = frame->area;
    for (int y = area.top; y < area.top + area.height; y++) {
        for (int x = area.left; x < area.left + area.width; x++) {
            ptrdiff_t at = y * image.y_stride + x * image.x_stride;
            const uint8_t *pixel = (const uint8_t *)image.data + at, *below = frame->below.data;
            *marks++ = is_clear(image, pixel) ||
                       (below && memcmp(pixel, below + at, (size_t)image.channels) == 0);
        }
    }
}

/* The file counts repetitions, and without this block has none. */
static bool put_header(GifFileType *gif, const Frame *frame)
{
    int repeats = FV_CLAMP(frame->plays - 1, 0, UINT16_MAX);
    const uint8_t loop[] = {1, (uint8_t)repeats, (uint8_t)(repeats >> 8)};
    EGifSetGifVersion(gif, true);
    return EGifPutScreenDesc(gif, frame->image.width, frame->image.height, 8, 0, NULL) &&
           (frame->plays == 1 ||
            (EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) &&
             EGifPutExtensionBlock(gif, 11, "NETSCAPE2.0") &&
             EGifPutExtensionBlock(gif, sizeof loop, loop) && EGifPutExtensionTrailer(gif)));
}

static bool put_image(GifFileType *gif, const Frame *frame, const FvPalette *palette,
                      uint8_t *indices, const FvCancelToken *cancel, FvError *error)
{
    GraphicsControlBlock control = {.DisposalMode =
                                        frame->clears ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
                                    .DelayTime = frame->ticks,
                                    .TransparentColor = palette->clear};
    GifByteType block[4];
    GifColorType colors[FV_PALETTE_SIZE];
    memcpy(colors, palette->colors, sizeof colors);
    int bits = GifBitSize(palette->count);
    ColorMapObject map = {.ColorCount = 1 << bits, .BitsPerPixel = bits, .Colors = colors};
    FvRectangle area = frame->area;
    bool done = EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE,
                                 (int)EGifGCBToExtension(&control, block), block) &&
                EGifPutImageDesc(gif, area.left, area.top, area.width, area.height, false, &map);
    for (int y = 0; done && y < area.height; y++, indices += area.width)
        done = fv_cancel_check(cancel, error) && EGifPutLine(gif, indices, area.width);
    return done;
}

/* Leaves a whole file, whose trailer the next frame replaces. */
static bool put_frame(FvBuffer *file, Frame frame, const FvCancelToken *cancel, FvError *error)
{
    FvRectangle area = frame.area;
    FvImage window = fv_window(frame.image, area.left, area.top, area.width, area.height);
    uint8_t *indices = fv_take_memory(file->pool, fv_pixel_count(window), error);
    if (!indices)
        return false;
    mark_clear_pixels(&frame, indices);
    /* Some readers clear to a color unless the frame has a clear index. */
    FvPalette palette;
    bool is_first = file->size == 0,
         done = fv_quantize(window, indices, &palette, frame.clears, file->pool, cancel, error);
    file->size -= is_first ? 0 : TRAILER_BYTES;
    Output output = {file, error};
    GifFileType *gif = done ? EGifOpen(&output, on_write, NULL) : NULL;
    done = gif && (!is_first || put_header(gif, &frame)) &&
           put_image(gif, &frame, &palette, indices, cancel, error);
    if (gif)
        EGifCloseFile(gif, NULL);
    fv_pool_free(file->pool, indices);
    return (done || fv_out_of_memory(error)) && !fv_failed(error);
}

static FvRectangle all_of(FvImage image)
{
    return (FvRectangle){0, 0, image.width, image.height};
}

/* Before the trailer. XMP is not cut into sub-blocks: a ramp of lengths after it leads a reader
 * that takes it for some to their end. */
static bool insert_credits(FvBuffer *file, const FvMetadata *metadata, FvError *error)
{
    static const char opening[] = "!\xff\x0bXMP DataXMP";
    if (!fv_has_credits(&metadata->credits))
        return true;
    char block[sizeof opening + FV_MAX_XMP + 258], *end = stpcpy(block, opening);
    end += fv_xmp_write(metadata, end).size;
    *end++ = 1;
    for (int length = UINT8_MAX; length >= 0; length--)
        *end++ = (char)length;
    *end++ = 0;
    return fv_buffer_insert(file, file->size - TRAILER_BYTES,
                            (FvBytes){(const uint8_t *)block, (size_t)(end - block)}, error);
}

static bool encode_gif(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    return put_frame(&sink->file,
                     (Frame){.image = sink->pixels, .area = all_of(sink->pixels), .plays = 1},
                     cancel, error) &&
           insert_credits(&sink->file, &sink->metadata, error);
}

/* Rounds the time at which the frame ends, so that errors do not add up. */
static int ticks_for(const FvPages *pages, int milliseconds)
{
    int64_t start = pages->milliseconds + TICK_MILLISECONDS / 2;
    int64_t ticks = (start + milliseconds) / TICK_MILLISECONDS - start / TICK_MILLISECONDS;
    return (int)FV_CLAMP(ticks, milliseconds > TICK_MILLISECONDS ? LEAST_TICKS : 0, UINT16_MAX);
}

/* Only a frame's disposal makes pixels clear again. So one with clear pixels needs the frame before
 * it to cover and clear the canvas, and that one is written anew if it does not. */
static bool add_gif_frame(FvSink *sink, FvPages *pages, const FvNewFrame *added,
                          const FvCancelToken *cancel, FvError *error)
{
    FvBuffer *file = &pages->file;
    FvImage image = added->image, before = pages->last_page;
    Frame whole = {.area = all_of(image), .clears = true, .plays = added->timing.plays};
    bool clears = has_clear_pixels(image), was_cleared = !before.data || has_clear_pixels(before);
    if (clears && !was_cleared) {
        whole.image = before;
        whole.ticks = pages->last_ticks;
        file->size = pages->last_offset;
        if (!put_frame(file, whole, cancel, error))
            return false;
    }
    Frame frame = whole;
    frame.image = image;
    frame.ticks = pages->last_ticks = ticks_for(pages, added->timing.milliseconds);
    frame.clears = clears;
    if (!clears && !was_cleared && before.channels == image.channels) {
        frame.area = added->changed;
        frame.below = before;
    }
    pages->last_offset = file->size;
    return put_frame(file, frame, cancel, error) &&
           (!added->is_last || insert_credits(file, &sink->metadata, error));
}

/* A code of 12 bits for each pixel. */
static size_t gif_frame_bytes(const FvSink *sink)
{
    return fv_pixel_count(sink->pixels) * 8 / 5 + BLOCK_BYTES +
           (fv_has_credits(&sink->metadata.credits) ? FV_MAX_XMP : 0);
}

static size_t gif_host_bytes(const FvSink *sink)
{
    FvImage pixels = sink->pixels;
    return fv_image_bytes(pixels) + fv_pixel_count(pixels) + fv_quantize_scratch(pixels) +
           3 * gif_frame_bytes(sink);
}

const FvWriter fv_gif_writer = {
    .max_depth = 8,
    .max_side = MAX_SIDE,
    .keeps_alpha = true,
    .host_bytes = gif_host_bytes,
    .encode = encode_gif,
    .add_frame = add_gif_frame,
    .page_bytes = gif_frame_bytes,
};
