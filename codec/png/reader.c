/* Reads PNG, with the back end's stages where they suit the file, and else on the host. */
#include "codec/animation.h"
#include "codec/png/animation.h"
#include "codec/png/decode.h"
#include "codec/png/device.h"

typedef struct {
    FvPngLayout layout; /* first, for animation.c */
    int page;
    bool is_for_device;
    FvPngUpload upload;
} Png;

static size_t scratch_bytes(const FvSource *source, const Png *png)
{
    size_t pixel_bytes = fv_image_bytes(source->stored);
    if (png->is_for_device) /* the pixels are counted, but never on the host */
        return FV_MAX(fv_png_upload_bytes(&png->layout), pixel_bytes) - pixel_bytes;
    return fv_png_decode_scratch(&png->layout, source->stored) + (png->page > 0 ? pixel_bytes : 0);
}

static bool open_png(FvSource *source, FvError *error)
{
    Png *png = source->state;
    if (!fv_png_parse(source, &png->layout, error))
        return false;
    png->page = fv_source_choose_page(source, source->index.page_count, error);
    png->is_for_device = png->page == 0 && fv_png_suits_device(source, &png->layout);
    source->scratch_bytes = scratch_bytes(source, png);
    if (png->page == 0 && source->index.page_count > 1)
        fv_png_time_first_page(source);
    fv_animation_open(source);
    return png->page >= 0;
}

static bool decode_png(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    Png *png = source->state;
    if (png->is_for_device)
        return fv_png_upload_prepare(&png->upload, source, &png->layout, cancel, error);
    if (png->page > 0)
        return fv_png_decode_page(source, png->page, cancel, error);
    return fv_source_pixels(source, error) &&
           fv_png_decode(source, &png->layout, source->stored, cancel, error);
}

static FvImage load_png(FvSource *source, FvExec *x)
{
    Png *png = source->state;
    return png->is_for_device ? fv_png_upload_load(&png->upload, source, &png->layout, x)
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
