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

static size_t scratch_bytes(const FvInput *input, const Png *png)
{
    size_t pixel_bytes = fv_image_bytes(input->stored);
    if (png->is_for_device) /* the pixels are counted, but never on the host */
        return FV_MAX(fv_png_upload_bytes(&png->layout), pixel_bytes) - pixel_bytes;
    return fv_png_decode_scratch(&png->layout, input->stored) + (png->page > 0 ? pixel_bytes : 0);
}

static bool open_png(FvInput *input, FvError *error)
{
    Png *png = input->state;
    if (!fv_png_parse(input, &png->layout, error))
        return false;
    png->page = fv_input_choose_page(input, input->index.page_count, error);
    png->is_for_device = png->page == 0 && fv_png_suits_device(input, &png->layout);
    input->scratch_bytes = scratch_bytes(input, png);
    if (png->page == 0 && input->index.page_count > 1)
        fv_png_time_first_page(input);
    fv_animation_open(input);
    return png->page >= 0;
}

static bool decode_png(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    Png *png = input->state;
    if (png->is_for_device)
        return fv_png_upload_prepare(&png->upload, input, &png->layout, cancel, error);
    if (png->page > 0)
        return fv_png_decode_page(input, png->page, cancel, error);
    return fv_input_pixels(input, error) &&
           fv_png_decode(input, &png->layout, input->stored, cancel, error);
}

static FvImage load_png(FvInput *input, FvExec *x)
{
    Png *png = input->state;
    return png->is_for_device ? fv_png_upload_load(&png->upload, input, &png->layout, x)
                              : fv_input_upload(input, x);
}

static void close_png(FvInput *input)
{
    Png *png = input->state;
    fv_png_upload_close(&png->upload, input->device->host_pool);
}

const FvReader fv_png_reader = {
    .state_size = sizeof(Png),
    .open = open_png,
    .decode = decode_png,
    .load = load_png,
    .close = close_png,
};
