/* Reads GIF. A page is the whole canvas, as a browser shows it at that frame. */
#include "codec/animation.h"
#include "codec/bytes.h"

#include <gif_lib.h>

enum { MAX_ROW_BYTES = 1 << 16, EXTENSION = '!', IMAGE = ',', TRAILER = ';' };
enum { FIRST_PAGE_WITH_ALPHA }; /* in the index's memo */

typedef struct {
    GifFileType *file;
    FvBytes rest;
    int overrun;                  /* reads past the end */
    GraphicsControlBlock control; /* of the present frame */
    int plays;
    uint64_t first_offset;
    int page;
} Gif;

typedef enum { FRAME, END, FAILURE } Next;

/* A file may end before the empty block that closes its last frame, so this supplies one. */
static int on_read(GifFileType *file, GifByteType *bytes, int wanted)
{
    Gif *gif = file->UserData;
    if (gif->rest.size < (size_t)wanted) {
        bytes[0] = 0;
        return ++gif->overrun == 1 && wanted == 1;
    }
    if (wanted > 0)
        memcpy(bytes, gif->rest.data, (size_t)wanted);
    gif->rest = fv_bytes_from(gif->rest, (size_t)wanted);
    return wanted;
}

static bool refuse(const FvInput *input, FvError *error)
{
    if (((const Gif *)input->state)->overrun)
        return fv_input_truncated(input, error);
    return fv_input_damaged(input, error, "one of its frames cannot be decoded");
}

static bool read_extension(Gif *gif)
{
    int code;
    GifByteType *block;
    if (!DGifGetExtension(gif->file, &code, &block))
        return false;
    if (code == GRAPHICS_EXT_FUNC_CODE && block)
        DGifExtensionToGCB(block[0], block + 1, &gif->control);
    bool counts_loops =
        code == APPLICATION_EXT_FUNC_CODE && block && block[0] == 11 &&
        (memcmp(block + 1, "NETSCAPE2.0", 11) == 0 || memcmp(block + 1, "ANIMEXTS1.0", 11) == 0);
    while (block) {
        if (!DGifGetExtensionNext(gif->file, &block))
            return false;
        if (counts_loops && block && block[0] >= 3 &&
            block[1] == 1) /* repetitions, or 0 for ever */
            gif->plays = fv_le16(block + 2) ? (int)fv_le16(block + 2) + 1 : 0;
    }
    return true;
}

/* Reads up to the next frame's pixels. As in browsers, what begins no block ends the file. */
static Next find_frame(FvInput *input)
{
    Gif *gif = input->state;
    gif->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    bool is_announced = false; /* by a control block */
    while (gif->rest.size > 0) {
        int introducer = *gif->rest.data;
        gif->rest = fv_bytes_from(gif->rest, 1);
        if (introducer == TRAILER)
            return END;
        if (introducer == IMAGE)
            return DGifGetImageHeader(gif->file) && !gif->overrun ? FRAME : FAILURE;
        is_announced |= introducer == EXTENSION && FV_HAS_MARK(gif->rest, 0, "\xf9");
        if (introducer == 0)
            fv_input_warn(input, "The GIF file has stray bytes between its blocks.");
        else if (introducer != EXTENSION || !read_extension(gif))
            break;
    }
    gif->overrun += gif->rest.size == 0;
    fv_input_warn(input, "The GIF file lacks its trailer. Its frames were read up to there.");
    return is_announced ? FAILURE : END;
}

static bool skip_pixels(Gif *gif)
{
    GifByteType *block;
    while (DGifGetCodeNext(gif->file, &block))
        if (!block)
            return true;
    return false;
}

/* From the pixels of the first frame on. A frame that is taken away may leave a hole. */
static bool count_frames(FvInput *input, FvPageIndex *index)
{
    Gif *gif = input->state;
    double *first_with_alpha = &index->memo[FIRST_PAGE_WITH_ALPHA];
    *first_with_alpha = INT32_MAX;
    for (Next next = FRAME; next != END; next = find_frame(input)) {
        if (next == FAILURE || !skip_pixels(gif))
            return false;
        index->page_count++;
        if (gif->control.DisposalMode >= DISPOSE_BACKGROUND)
            *first_with_alpha = FV_MIN(*first_with_alpha, index->page_count);
    }
    return true;
}

/* The canvas grows to hold the first frame, since some writers give it no size. */
static bool open_gif(FvInput *input, FvError *error)
{
    Gif *gif = input->state;
    gif->rest = input->file;
    gif->plays = 1;
    gif->file = DGifOpen(gif, on_read, NULL);
    gif->first_offset = input->file.size - gif->rest.size;
    Next first = gif->file ? find_frame(input) : FAILURE;
    if (first == END && !gif->overrun)
        return fv_input_damaged(input, error, "it has no frame");
    if (first != FRAME)
        return refuse(input, error);

    const GifImageDesc *frame = &gif->file->Image;
    int width = FV_MAX(gif->file->SWidth, frame->Left + frame->Width);
    int height = FV_MAX(gif->file->SHeight, frame->Top + frame->Height);
    bool has_alpha = gif->control.TransparentColor != NO_TRANSPARENT_COLOR ||
                     frame->Width < width || frame->Height < height;
    if (input->index.page_count == 0 && !count_frames(input, &input->index))
        return refuse(input, error);
    input->header.timing = (FvTiming){.is_timed = true, .plays = gif->plays};
    gif->page = fv_input_choose_page(input, input->index.page_count, error);
    has_alpha |= gif->page >= input->index.memo[FIRST_PAGE_WITH_ALPHA];
    if (gif->page < 0 || !fv_input_describe(input, width, height, 3 + has_alpha, FV_U8, error))
        return false;
    fv_animation_open(input);
    return true;
}

/* The frame is cut to the canvas, and may be empty. */
static bool next_frame(FvInput *input, uint64_t *offset, FvFrame *frame, FvError *error)
{
    Gif *gif = input->state;
    gif->rest = fv_bytes_from(input->file, *offset);
    gif->overrun = 0;
    if (find_frame(input) != FRAME)
        return refuse(input, error);
    FvImage canvas = input->stored;
    const GifImageDesc *image = &gif->file->Image;
    int left = FV_MIN(image->Left, canvas.width), top = FV_MIN(image->Top, canvas.height);
    int mode = gif->control.DisposalMode;
    *frame = (FvFrame){
        .left = left,
        .top = top,
        .width = FV_MIN(image->Width, canvas.width - left),
        .height = FV_MIN(image->Height, canvas.height - top),
        .milliseconds = 10 * gif->control.DelayTime,
        .disposal = mode < DISPOSE_BACKGROUND    ? FV_DISPOSE_KEEP
                    : mode == DISPOSE_BACKGROUND ? FV_DISPOSE_CLEAR
                                                 : FV_DISPOSE_RESTORE,
    };
    /* Not with skip_pixels, which would end giflib's decoding of this frame. */
    FvBytes after = gif->rest;
    while (after.size > 0 && *after.data > 0)
        after = fv_bytes_from(after, 1U + *after.data);
    *offset = input->file.size - after.size + 1;
    return true;
}

/* An index past the palette is black, and a file without one is gray. */
static void draw_row(const Gif *gif, FvImage area, int y, const uint8_t *indices)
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

static bool draw_frame(FvInput *input, const FvFrame *frame, FvImage area,
                       const FvCancelToken *cancel, FvError *error)
{
    static const struct {
        int first, step;
    } passes[] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}};
    if (frame->width == 0 || frame->height == 0)
        return true;
    Gif *gif = input->state;
    const GifImageDesc *image = &gif->file->Image;
    uint8_t indices[MAX_ROW_BYTES];
    for (int pass = image->Interlace; pass < (image->Interlace ? FV_COUNT(passes) : 1); pass++) {
        for (int y = passes[pass].first; y < image->Height; y += passes[pass].step) {
            if (!fv_cancel_check(cancel, error) || !DGifGetLine(gif->file, indices, image->Width))
                return refuse(input, error);
            if (y < area.height)
                draw_row(gif, area, y, indices);
        }
    }
    return true;
}

static bool decode_gif(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    static const FvFrameReader frames = {next_frame, draw_frame};
    const Gif *gif = input->state;
    return fv_animation_decode(input, &frames, gif->first_offset, gif->page, cancel, error);
}

static void close_gif(FvInput *input)
{
    Gif *gif = input->state;
    if (gif->file)
        DGifCloseFile(gif->file, NULL);
}

const FvReader fv_gif_reader = {
    .state_size = sizeof(Gif), .open = open_gif, .decode = decode_gif, .close = close_gif};
