/* Reads PNG, by one of three routes: the back end's stages, our own on the host, or libpng for the
 * rare forms. */
#include "codec/png/animation.h"
#include "codec/png/device.h"
#include "codec/png/inflate.h"
#include "codec/png/palette.h"
#include "codec/png/rare.h"

typedef enum { BY_LIBPNG, ON_HOST, ON_DEVICE } Route;

typedef struct {
    FvPngLayout layout;
    int page;
    Route route;
    FvPngUpload upload;
} Png;

static Route choose_route(const FvSource *source, const Png *png)
{
    const FvPngLayout *layout = &png->layout;
    bool has_color_key = layout->transparency.data && !fv_png_is_indexed(layout);
    if (layout->interlaced || has_color_key || png->page > 0)
        return BY_LIBPNG;
    return fv_png_suits_device(source, layout) ? ON_DEVICE : ON_HOST;
}

static size_t scratch_bytes(const FvSource *source, const Png *png)
{
    const FvPngLayout *layout = &png->layout;
    if (png->route == BY_LIBPNG)
        return 2 * fv_png_row_bytes(source->stored) +
               (png->page > 0 ? fv_png_page_scratch(source) : 0);
    if (png->route == ON_HOST)
        return fv_inflate_lines_scratch(layout) +
               (fv_png_is_indexed(layout) ? fv_image_bytes(layout->lines) : 0);
    size_t pixel_bytes = fv_image_bytes(source->stored); /* counted, but never on the host */
    return FV_MAX(fv_png_upload_bytes(layout), pixel_bytes) - pixel_bytes;
}

static bool open_png(FvSource *source, FvError *error)
{
    Png *png = source->state;
    if (!fv_png_survey(source, &png->layout, error))
        return false;
    png->page = fv_source_choose_page(source, png->layout.page_count, error);
    png->route = choose_route(source, png);
    source->scratch_bytes = scratch_bytes(source, png);
    return png->page >= 0;
}

static bool decode_indexed(FvSource *source, const FvPngLayout *layout, const FvCancelToken *cancel,
                           FvError *error)
{
    FvPool *pool = source->device->host_pool;
    void *indices = fv_take_memory(pool, fv_image_bytes(layout->lines), error);
    bool ok = indices && fv_inflate_lines(source, layout, indices, cancel, error);
    if (ok) {
        FvPngPalette palette;
        fv_png_read_palette(&palette, layout);
        fv_png_expand(source->stored, fv_interleaved(layout->lines, indices), &palette);
    }
    fv_pool_free(pool, indices);
    return ok;
}

static bool decode_png(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    Png *png = source->state;
    if (png->route == ON_DEVICE)
        return fv_png_upload_prepare(&png->upload, source, &png->layout, cancel, error);
    if (png->page > 0)
        return fv_png_read_page(source, &png->layout, png->page, cancel, error);
    if (!fv_source_pixels(source, error))
        return false;
    if (png->route == BY_LIBPNG)
        return fv_png_read_rare(source, source->file, source->stored, cancel, error);
    if (fv_png_is_indexed(&png->layout))
        return decode_indexed(source, &png->layout, cancel, error);
    return fv_inflate_lines(source, &png->layout, source->stored.data, cancel, error);
}

static FvImage load_png(FvSource *source, FvExec *x)
{
    Png *png = source->state;
    return png->route == ON_DEVICE ? fv_png_upload_load(&png->upload, source, &png->layout, x)
                                   : fv_source_upload(source, x);
}

static void close_png(FvSource *source)
{
    Png *png = source->state;
    fv_png_upload_close(&png->upload, source->device->host_pool);
}

const FvReader fv_png_reader = {
    .state_size = sizeof(Png),
    .open = open_png,
    .decode = decode_png,
    .load = load_png,
    .close = close_png,
};
