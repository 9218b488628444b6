#include "codec/heif/video.h"

#include "codec/heif/boxes.h"
#include "codec/heif/container.h"
#include "codec/heif/hevc.h"
#include "codec/heif/tiles.h"
#include "core/parallel.h"

enum { MAX_PARTS = 16, MIN_TILES_A_PART = 4, MOST_CODED_PER_PIXEL = 4 };

typedef struct {
    FvHeif heif;
    FvHeicTiles tiles;
    FvHevcStream stream;
    FvYccMatrix matrix;
} Layout;

/* In libheif's arithmetic, so that both back ends give the same samples. */
static bool make_matrix(FvYccMatrix *matrix, int code, bool is_full_range, int bits)
{
    static const float weights[][2] = {[1] = {0.2126F, 0.0722F}, /* of red and blue */
                                       [5] = {0.299F, 0.114F},
                                       [6] = {0.299F, 0.114F},
                                       [9] = {0.2627F, 0.0593F}};
    enum { UNSPECIFIED = 2 };
    *matrix = (FvYccMatrix){0, 1, 1, 1.402F, -0.344136F, -0.714136F, 1.772F};
    if (!is_full_range) {
        matrix->black = (float)(16 << (bits - 8));
        matrix->luma_gain = 1.1689F;
        matrix->chroma_gain = 1.1429F;
    }
    if (code >= FV_COUNT(weights) || !weights[code][0])
        return code == UNSPECIFIED;
    float red = weights[code][0], blue = weights[code][1];
    matrix->red_cr = 2 * (1 - red);
    matrix->green_cb = 2 * blue * (1 - blue) / (blue + red - 1);
    matrix->green_cr = 2 * red * (1 - red) / (blue + red - 1);
    matrix->blue_cb = 2 * (1 - blue);
    return true;
}

static void take_codes(FvHevcStream *stream, FvBytes codes)
{
    if (codes.size > 0) {
        stream->matrix = (int)fv_box_number(codes, 4, 2);
        stream->is_full_range = fv_box_number(codes, 6, 1) >> 7;
    }
}

/* Where a grid contradicts its tiles, libheif's versions differ in which they believe. */
static bool find_matrix(Layout *layout)
{
    take_codes(&layout->stream, layout->tiles.tile_codes);
    FvHevcStream tile = layout->stream, image = tile;
    take_codes(&image, layout->tiles.image_codes);
    return tile.matrix == image.matrix && tile.is_full_range == image.is_full_range &&
           make_matrix(&layout->matrix, tile.matrix, tile.is_full_range, layout->heif.bits);
}

/* `max-pixels` bounds only the image, so tiles that are mostly padding would be unbounded work. */
static bool tiles_cover_image(const Layout *layout)
{
    const FvHeicTiles *tiles = &layout->tiles;
    int width = layout->heif.width, height = layout->heif.height;
    if (!tiles->width)
        return layout->stream.width == width && layout->stream.height == height;
    int64_t coded =
        (int64_t)tiles->columns * tiles->rows * layout->stream.width * layout->stream.height;
    return coded <= (int64_t)MOST_CODED_PER_PIXEL * width * height &&
           tiles->width == (uint32_t)width && tiles->height == (uint32_t)height &&
           tiles->columns == FV_DIV_UP(width, layout->stream.width) &&
           tiles->rows == FV_DIV_UP(height, layout->stream.height);
}

/* The helper's word counts for nothing here: the file must give the same image again. */
static bool read_layout(Layout *layout, const FvInput *input)
{
    if (!fv_heic_find_tiles(&layout->tiles, input->file) ||
        !fv_hevc_read_configuration(&layout->stream, layout->tiles.configuration))
        return false;
    FvInput again = {.file = input->file, .options = input->options};
    FvError ignored = {0};
    layout->heif = (FvHeif){.bits = 8 + layout->stream.parameters.luma_bits_minus8};
    FvImage told = input->stored;
    return fv_heif_read(&again, &layout->heif, &ignored) &&
           fv_heif_describe(&again, &layout->heif, 3, &ignored) &&
           again.stored.width == told.width && again.stored.height == told.height &&
           again.stored.type == told.type && told.channels == 3 && told.depth == 1 &&
           tiles_cover_image(layout) && find_matrix(layout);
}

/* The tiles' frames and the blank one, and then their slices. */
static size_t room_bytes(const FvHeicTiles *tiles)
{
    size_t bytes = sizeof(FvHevcFrame) + FV_HEVC_BLANK_BYTES;
    for (int i = 0; i < tiles->columns * tiles->rows; i++)
        bytes += sizeof(FvHevcFrame) + fv_hevc_frame_bytes(tiles->data[i].size);
    return bytes;
}

static bool read_frames(FvHevcFrame *frames, const Layout *layout)
{
    const FvHeicTiles *tiles = &layout->tiles;
    int count = tiles->columns * tiles->rows;
    uint8_t *room = (uint8_t *)(frames + count + 1);
    for (int i = 0; i < count; i++) {
        if (!fv_hevc_read_frame(&frames[i], room, &layout->stream, tiles->data[i]))
            return false;
        frames[i].left = i % tiles->columns * layout->stream.width - layout->heif.left;
        frames[i].top = i / tiles->columns * layout->stream.height - layout->heif.top;
        room += frames[i].slices.size;
    }
    fv_hevc_make_blank(&frames[count], room, &layout->stream);
    return true;
}

static int engine_count(const FvInput *input, const Layout *layout)
{
    return input->device->backend->video->count(input->device,
                                                fv_hevc_format(&layout->stream.parameters));
}

static FvFastPlan plan(const FvInput *input)
{
    Layout layout;
    if (!input->device->backend->video || !read_layout(&layout, input) ||
        engine_count(input, &layout) == 0)
        return (FvFastPlan){0};
    return (FvFastPlan){.on_host = true, .scratch_bytes = room_bytes(&layout.tiles)};
}

/* Each part of the tiles goes to one engine. */
typedef struct {
    const FvInput *input;
    const FvCancelToken *cancel;
    FvHevcTiles all;
    int count;
    bool done[MAX_PARTS];
    FvError errors[MAX_PARTS];
} Parts;

static void decode_part(void *context, int index, int worker)
{
    (void)worker;
    Parts *parts = context;
    FvDevice *device = parts->input->device;
    FvImage rgb = fv_interleaved(parts->input->stored, parts->input->pixels);
    FvHevcTiles tiles = parts->all;
    int first = tiles.count * index / parts->count;
    tiles.frames += first;
    tiles.count = tiles.count * (index + 1) / parts->count - first;
    parts->done[index] = device->backend->video->decode_hevc(device, rgb, &tiles, parts->cancel,
                                                             &parts->errors[index]);
}

static bool decode_parts(Parts *parts, FvError *error)
{
    fv_parallel_for(parts->count, decode_part, parts);
    bool done = true;
    for (int i = 0; i < parts->count; i++) {
        done &= parts->done[i];
        if (fv_failed(&parts->errors[i]) && !fv_failed(error))
            *error = parts->errors[i];
    }
    return done;
}

static bool decode(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    Layout layout;
    if (!read_layout(&layout, input) || !fv_input_pixels(input, error))
        return false;
    FvPool *pool = input->device->host_pool;
    FvHevcFrame *frames = fv_take_memory(pool, room_bytes(&layout.tiles), error);
    if (!frames)
        return false;
    int count = layout.tiles.columns * layout.tiles.rows;
    int most_parts = FV_MIN(engine_count(input, &layout), MAX_PARTS);
    Parts parts = {
        .input = input,
        .cancel = cancel,
        .all = {frames + count, frames, count, layout.stream.width, layout.stream.height,
                layout.matrix},
        .count = FV_CLAMP(count / MIN_TILES_A_PART, 1, most_parts),
    };
    bool done = read_frames(frames, &layout) && decode_parts(&parts, error);
    fv_pool_free(pool, frames);
    return done;
}

const FvFastPath fv_heic_fast_path = {.plan = plan, .decode = decode};
