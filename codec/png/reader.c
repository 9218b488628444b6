/* Reads PNG. The common forms (8 or 16 bits, with no palette, tRNS or interlacing) are inflated
 * here and unfiltered by the back end, or here too; libpng reads the rest. */
#include "codec/png/animation.h"
#include "codec/png/filters.h"
#include "codec/png/inflate.h"
#include "codec/png/rare.h"
#include "core/arena.h"

#include <stdlib.h>

enum {
    PIECE_BYTES = 512 << 10, /* of scanlines between looks at the watch; they stay in the cache */
    MIN_WAVEFRONT = 32,      /* pixels that the back end must be able to unfilter at each step */
};

typedef enum { BY_LIBPNG, ON_HOST, ON_DEVICE } Route;

typedef struct {
    FvPngLayout layout;
    int page;
    Route route;
    uint8_t *scanlines; /* all of them for the device, and one piece for the host */
} Png;

static Route choose_route(const FvSource *source, const Png *png)
{
    const FvPngLayout *layout = &png->layout;
    if (layout->depth < 8 || layout->color_type & FV_PNG_HAS_PALETTE || layout->interlaced ||
        layout->transparency.data || png->page > 0)
        return BY_LIBPNG;
    FvImage shape = source->stored;
    size_t steps = (size_t)shape.width + 2 * (size_t)shape.height;
    bool wide_front = fv_pixel_count(shape) >= MIN_WAVEFRONT * steps;
    return source->device->backend->png && wide_front ? ON_DEVICE : ON_HOST;
}

static int rows_in_piece(FvImage shape)
{
    return (int)FV_MIN(FV_DIV_UP(PIECE_BYTES, fv_png_row_bytes(shape) + 1), (size_t)shape.height);
}

static size_t scanline_room(FvImage shape, Route route)
{
    int rows = route == ON_DEVICE ? shape.height : rows_in_piece(shape);
    return fv_png_scanline_bytes(fv_resized(shape, shape.width, rows));
}

static bool open_png(FvSource *source, FvError *error)
{
    Png *png = source->state;
    if (!fv_png_survey(source, &png->layout, error))
        return false;
    png->page = fv_source_choose_page(source, png->layout.page_count, error);
    if (png->page < 0)
        return false;
    FvImage shape = source->stored;
    png->route = choose_route(source, png);
    if (png->route == BY_LIBPNG) {
        size_t frames = png->page > 0 ? fv_png_page_scratch(source) : 0;
        source->scratch_bytes = 2 * fv_png_row_bytes(shape) + frames;
    } else {
        size_t replaced = png->route == ON_DEVICE ? fv_image_bytes(shape) : 0;
        source->scratch_bytes = sizeof(FvInflater) + scanline_room(shape, png->route) - replaced;
    }
    return true;
}

static bool inflate_pieces(FvSource *source, FvInflater *inflater, const FvWatch *watch,
                           FvError *error)
{
    const Png *png = source->state;
    FvImage shape = source->stored;
    if (!fv_inflate_begin(inflater, source, png->layout.image_data, error))
        return false;
    uint8_t *piece = png->scanlines;
    for (int y = 0; y < shape.height; y += rows_in_piece(shape)) {
        int rows = FV_MIN(rows_in_piece(shape), shape.height - y);
        if (!fv_watch_check(watch, error) || !fv_inflate_rows(inflater, piece, rows, error))
            return false;
        if (png->route == ON_HOST)
            fv_png_unfilter(shape, y, rows, piece);
        else
            piece += (size_t)rows * (fv_png_row_bytes(shape) + 1);
    }
    return fv_inflate_end(inflater, error);
}

static bool inflate_scanlines(FvSource *source, const FvWatch *watch, FvError *error)
{
    Png *png = source->state;
    FvPool *pool = source->device->host_pool;
    png->scanlines = fv_take_memory(pool, scanline_room(source->stored, png->route), error);
    FvInflater *inflater = fv_take_memory(pool, sizeof *inflater, error);
    bool ok = png->scanlines && inflater && inflate_pieces(source, inflater, watch, error);
    fv_pool_free(pool, inflater);
    return ok;
}

static bool decode_png(FvSource *source, const FvWatch *watch, FvError *error)
{
    const Png *png = source->state;
    if (png->page > 0)
        return fv_png_read_page(source, &png->layout, png->page, watch, error);
    if (png->route != ON_DEVICE && !fv_source_pixels(source, error))
        return false;
    if (png->route == BY_LIBPNG)
        return fv_png_read_rare(source, source->file, source->stored, watch, error);
    return inflate_scanlines(source, watch, error);
}

static FvImage load_png(FvSource *source, FvExec *x)
{
    const Png *png = source->state;
    if (png->route != ON_DEVICE)
        return fv_source_upload(source, x);
    const FvPngStages *stages = source->device->backend->png;
    FvImage shape = source->stored;
    FvImage pixels = fv_interleaved(shape, fv_new(x, shape).data);

    FvScope scope = fv_scope(x);
    FvImage bytes = fv_shape((int)fv_png_row_bytes(shape) + 1, shape.height, 1, FV_U8);
    FvImage scanlines = fv_upload(x, fv_planar(bytes, png->scanlines));
    if (fv_enqueue(x, 100.0 * (double)fv_image_bytes(shape), stages->unfilter_scratch(shape)))
        stages->unfilter(x->stream, pixels, scanlines.data);
    fv_scope_end(x, scope);
    return pixels;
}

static void close_png(FvSource *source)
{
    const Png *png = source->state;
    fv_pool_free(source->device->host_pool, png->scanlines);
}

const FvReader fv_png_reader = {
    .state_size = sizeof(Png),
    .open = open_png,
    .decode = decode_png,
    .load = load_png,
    .close = close_png,
};
