/* Reads GIF. A page is the whole canvas, as a browser shows it at that frame. */
#include "codec/reader.h"
#include "codec/bytes.h"

#include <gif_lib.h>

enum { MAX_ROW_BYTES = 1 << 16 };

typedef struct {
    FvSource *source;
    GifFileType *file;
    FvBytes rest;
    bool ran_out;
    GraphicsControlBlock control; /* of the present frame */
    int page;
} Gif;

typedef enum { FRAME, END, FAILURE } Next;

static int on_read(GifFileType *file, GifByteType *bytes, int wanted)
{
    Gif *gif = file->UserData;
    gif->ran_out |= gif->rest.size < (size_t)wanted;
    if (gif->ran_out || wanted == 0)
        return 0;
    memcpy(bytes, gif->rest.data, (size_t)wanted);
    gif->rest = fv_bytes_from(gif->rest, (size_t)wanted);
    return wanted;
}

static bool refuse(const Gif *gif, FvError *error)
{
    if (gif->ran_out)
        return fv_source_truncated(gif->source, error);
    return fv_source_damaged(gif->source, error, "one of its frames cannot be decoded");
}

static void close_gif(FvSource *source)
{
    Gif *gif = source->state;
    if (gif->file)
        DGifCloseFile(gif->file, NULL);
    gif->file = NULL;
}

static bool start_over(FvSource *source)
{
    Gif *gif = source->state;
    close_gif(source);
    gif->source = source;
    gif->rest = source->file;
    gif->file = DGifOpen(gif, on_read, NULL);
    return gif->file != NULL;
}

static bool read_extension(Gif *gif)
{
    int code;
    GifByteType *block;
    if (!DGifGetExtension(gif->file, &code, &block))
        return false;
    if (code == GRAPHICS_EXT_FUNC_CODE && block)
        DGifExtensionToGCB(block[0], block + 1, &gif->control);
    while (block)
        if (!DGifGetExtensionNext(gif->file, &block))
            return false;
    return true;
}

/* Reads up to the next frame's pixels. Some writers leave the trailer out. */
static Next next_frame(Gif *gif)
{
    gif->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    if (gif->rest.size == 0)
        return END;
    for (GifRecordType type; DGifGetRecordType(gif->file, &type);) {
        if (type == TERMINATE_RECORD_TYPE)
            return END;
        if (type == IMAGE_DESC_RECORD_TYPE)
            return DGifGetImageHeader(gif->file) ? FRAME : FAILURE;
        if (!read_extension(gif))
            break;
    }
    return FAILURE;
}

static bool skip_pixels(Gif *gif)
{
    GifByteType *block;
    while (DGifGetCodeNext(gif->file, &block))
        if (!block)
            return true;
    return false;
}

/* The canvas grows to hold the first frame, since some writers give it no size. */
static bool open_gif(FvSource *source, FvError *error)
{
    Gif *gif = source->state;
    if (!start_over(source))
        return refuse(gif, error);
    const GifImageDesc *frame = &gif->file->Image;
    int width = gif->file->SWidth, height = gif->file->SHeight, count = 0;
    bool has_alpha = false;
    for (Next next; (next = next_frame(gif)) != END; count++) {
        if (next == FAILURE || !skip_pixels(gif))
            return refuse(gif, error);
        if (count == 0) {
            width = FV_MAX(width, frame->Left + frame->Width);
            height = FV_MAX(height, frame->Top + frame->Height);
            has_alpha = gif->control.TransparentColor != NO_TRANSPARENT_COLOR ||
                        frame->Width < width || frame->Height < height;
        }
        has_alpha |=
            count < source->options.page && gif->control.DisposalMode >= DISPOSE_BACKGROUND;
    }
    if (count == 0)
        return fv_source_damaged(source, error, "it has no frame");
    gif->page = fv_source_choose_page(source, count, error);
    return gif->page >= 0 &&
           fv_source_describe(source, width, height, has_alpha ? 4 : 3, FV_U8, error);
}

/* What of the present frame lies on the canvas, which may be nothing. */
static FvImage frame_area(const Gif *gif)
{
    FvImage canvas = gif->source->stored;
    const GifImageDesc *frame = &gif->file->Image;
    int left = FV_MIN(frame->Left, canvas.width), top = FV_MIN(frame->Top, canvas.height);
    return fv_window(canvas, left, top, FV_MIN(frame->Width, canvas.width - left),
                     FV_MIN(frame->Height, canvas.height - top));
}

static void clear(FvImage area)
{
    for (int y = 0; y < area.height; y++)
        memset((uint8_t *)area.data + y * area.y_stride, 0, (size_t)area.width * area.channels);
}

/* An index past the palette is black, and a file without one is gray. */
static void paint_row(const Gif *gif, FvImage area, int y, const uint8_t *indices)
{
    const ColorMapObject *palette =
        gif->file->Image.ColorMap ? gif->file->Image.ColorMap : gif->file->SColorMap;
    uint8_t *pixel = (uint8_t *)area.data + y * area.y_stride;
    for (int x = 0; x < area.width; x++, pixel += area.channels) {
        uint8_t index = indices[x];
        if (index == gif->control.TransparentColor)
            continue;
        GifColorType color = !palette                      ? (GifColorType){index, index, index}
                             : index < palette->ColorCount ? palette->Colors[index]
                                                           : (GifColorType){0};
        pixel[0] = color.Red;
        pixel[1] = color.Green;
        pixel[2] = color.Blue;
        if (area.channels == 4)
            pixel[3] = UINT8_MAX;
    }
}

static bool paint_frame(Gif *gif, const FvCancelToken *cancel, FvError *error)
{
    static const struct {
        int first, step;
    } passes[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}};
    const GifImageDesc *frame = &gif->file->Image;
    if (frame->Width == 0 || frame->Height == 0)
        return skip_pixels(gif);
    FvImage area = frame_area(gif);
    uint8_t indices[MAX_ROW_BYTES];
    for (int pass = frame->Interlace; pass < (frame->Interlace ? FV_COUNT(passes) : 1); pass++) {
        for (int y = passes[pass].first; y < frame->Height; y += passes[pass].step) {
            if (!fv_cancel_check(cancel, error) || !DGifGetLine(gif->file, indices, frame->Width))
                return false;
            if (y < area.height)
                paint_row(gif, area, y, indices);
        }
    }
    return true;
}

/* An earlier frame that will be taken away again need not be painted at all. */
static bool play_frame(Gif *gif, bool is_last, const FvCancelToken *cancel, FvError *error)
{
    if (is_last || gif->control.DisposalMode < DISPOSE_BACKGROUND)
        return paint_frame(gif, cancel, error);
    if (gif->control.DisposalMode == DISPOSE_BACKGROUND)
        clear(frame_area(gif));
    return fv_cancel_check(cancel, error) && skip_pixels(gif);
}

static bool decode_gif(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    Gif *gif = source->state;
    if (!fv_source_pixels(source, error))
        return false;
    clear(source->stored);
    bool done = start_over(source);
    for (int frame = 0; done && frame <= gif->page; frame++)
        done = next_frame(gif) == FRAME && play_frame(gif, frame == gif->page, cancel, error);
    return done || refuse(gif, error);
}

const FvReader fv_gif_reader = {
    .state_size = sizeof(Gif), .open = open_gif, .decode = decode_gif, .close = close_gif};
