#include "codec/format.h"

static const FvFormatInfo formats[FV_FORMAT_COUNT] = {
    [FV_FORMAT_DEFAULT] = {"", "", "application/octet-stream", NULL, NULL},
    [FV_FORMAT_PNG] = {"png", "PNG", "image/png", &fv_png_reader, &fv_png_writer},
    [FV_FORMAT_JPEG] = {"jpeg", "JPEG", "image/jpeg", &fv_jpeg_reader, &fv_jpeg_writer},
    [FV_FORMAT_WEBP] = {"webp", "WebP", "image/webp", &fv_webp_reader, &fv_webp_writer},
    [FV_FORMAT_TIFF] = {"tiff", "TIFF", "image/tiff", &fv_tiff_reader, &fv_tiff_writer},
    [FV_FORMAT_NPY] = {"npy", "NPY", "application/x-npy", &fv_npy_reader, &fv_npy_writer},
    [FV_FORMAT_GIF] = {"gif", "GIF", "image/gif", &fv_gif_reader, NULL},
    [FV_FORMAT_BMP] = {"bmp", "BMP", "image/bmp", &fv_bmp_reader, NULL},
    [FV_FORMAT_PNM] = {"pnm", "PNM", "image/x-portable-anymap", &fv_pnm_reader, NULL},
    [FV_FORMAT_CSV] = {"csv", "CSV", "text/csv", &fv_csv_reader, &fv_csv_writer},
    [FV_FORMAT_JSON] = {"json", "JSON", "application/json", &fv_json_reader, &fv_json_writer},
};

const FvFormatInfo *fv_format_info(FvFormat format)
{
    return &formats[format];
}

const char *fv_format_name(FvFormat format)
{
    return formats[format].name;
}

const char *fv_format_media_type(FvFormat format)
{
    return formats[format].media_type;
}

bool fv_format_is_writable(FvFormat format)
{
    return formats[format].writer != NULL;
}
