#include "codec/heif/avif_library.h"

#include "codec/format.h"

FvAvifLibrary fv_avif;

bool fv_avif_load(FvError *error)
{
    static const char *const names[] = {FV_AVIF_FUNCTIONS(FV_FUNCTION_NAME) NULL};
    static FvLazyLibrary library = {.library = {FOVEA_LIBAVIF, "AVIF", names},
                                    .functions = &fv_avif};
    return fv_library_need(&library, error);
}

avifRGBImage fv_avif_rgb_view(const avifImage *image, FvImage pixels)
{
    avifRGBImage rgb;
    fv_avif.avifRGBImageSetDefaults(&rgb, image);
    rgb.format = pixels.channels == 4 ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.depth = pixels.type == FV_U8 ? 8 : 16;
    rgb.pixels = pixels.data;
    rgb.rowBytes = (uint32_t)(fv_image_bytes(pixels) / (size_t)pixels.height);
    return rgb;
}
