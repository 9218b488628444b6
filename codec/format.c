#include "codec/format.h"
#include <strings.h>

static const FvFormatInfo formats[FV_FORMAT_COUNT] = {
    [FV_FORMAT_DEFAULT] = {"", "", "application/octet-stream", .reader = NULL},
    [FV_FORMAT_PNG] = {"png", "PNG", "image/png", .reader = &fv_png_reader,
                       .writer = &fv_png_writer},
    [FV_FORMAT_JPEG] = {"jpeg", "JPEG", "image/jpeg", .reader = &fv_jpeg_reader,
                        .writer = &fv_jpeg_writer},
    [FV_FORMAT_WEBP] = {"webp", "WebP", "image/webp", .reader = &fv_webp_reader,
                        .writer = &fv_webp_writer, .sandboxes_reader = true,
                        .sandboxes_writer = true},
    [FV_FORMAT_TIFF] = {"tiff", "TIFF", "image/tiff", .reader = &fv_tiff_reader,
                        .writer = &fv_tiff_writer, .sandboxes_reader = true},
    [FV_FORMAT_NPY] = {"npy", "NPY", "application/x-npy", .reader = &fv_npy_reader,
                       .writer = &fv_npy_writer},
    [FV_FORMAT_GIF] = {"gif", "GIF", "image/gif", .reader = &fv_gif_reader,
                       .writer = &fv_gif_writer, .sandboxes_reader = true},
    [FV_FORMAT_BMP] = {"bmp", "BMP", "image/bmp", .reader = &fv_bmp_reader},
    [FV_FORMAT_PNM] = {"pnm", "PNM", "image/x-portable-anymap", .reader = &fv_pnm_reader},
    [FV_FORMAT_CSV] = {"csv", "CSV", "text/csv", .reader = &fv_csv_reader,
                       .writer = &fv_csv_writer},
    [FV_FORMAT_JSON] = {"json", "JSON", "application/json", .reader = &fv_json_reader,
                        .writer = &fv_json_writer},
    [FV_FORMAT_AVIF] = {"avif", "AVIF", "image/avif", .library = "libavif",
#ifdef FOVEA_LIBAVIF
                        .reader = &fv_avif_reader, .writer = &fv_avif_writer, .load = fv_avif_load,
#endif
                        .sandboxes_reader = true, .sandboxes_writer = true},
    [FV_FORMAT_HEIC] = {"heic", "HEIC", "image/heic", .library = "libheif",
#ifdef FOVEA_LIBHEIF
                        .reader = &fv_heic_reader, .load = fv_heic_load,
#endif
                        .sandboxes_reader = true},
    [FV_FORMAT_SVG] = {"svg", "SVG", "image/svg+xml", .library = "librsvg",
#ifdef FOVEA_LIBRSVG
                       .reader = &fv_svg_reader, .load = fv_svg_load,
#endif
                       .sandboxes_reader = true},
    [FV_FORMAT_WAV] = {"wav", "WAV", "audio/wav", .library = "libsndfile",
#ifdef FOVEA_LIBSNDFILE
                       .reader = &fv_sound_reader, .writer = &fv_wav_writer, .load = fv_sound_load,
#endif
                       .sandboxes_reader = true, .sandboxes_writer = true},
    [FV_FORMAT_FLAC] = {"flac", "FLAC", "audio/flac", .library = "libsndfile",
#ifdef FOVEA_LIBSNDFILE
                        .reader = &fv_sound_reader, .writer = &fv_flac_writer,
                        .load = fv_sound_load,
#endif
                        .sandboxes_reader = true, .sandboxes_writer = true},
};

const FvFormatInfo *fv_format_info(FvFormat format)
{
    return &formats[format];
}

const char *fv_format_name(FvFormat format)
{
    return formats[format].name;
}

FvFormat fv_format_named(const char *name)
{
    name = !strcasecmp(name, "jpg") ? "jpeg" : !strcasecmp(name, "tif") ? "tiff" : name;
    FvFormat format = FV_FORMAT_COUNT - 1;
    while (format != FV_FORMAT_DEFAULT && strcasecmp(name, formats[format].name) != 0)
        format--;
    return format;
}

const char *fv_format_media_type(FvFormat format)
{
    return formats[format].media_type;
}

bool fv_format_is_writable(FvFormat format)
{
    return formats[format].writer != NULL;
}

bool fv_format_is_reply(FvFormat format)
{
    return formats[format].writer || formats[format].sandboxes_writer;
}

bool fv_format_animates(FvFormat format)
{
    return formats[format].writer && formats[format].writer->add_frame;
}

bool fv_refuse_unbuilt(FvFormat format, FvError *error)
{
    return fv_fail(error, FV_UNSUPPORTED,
                   "This daemon was built without %s, which %s needs. Use another format, or build "
                   "it again with scripts/run, which installs that.",
                   formats[format].library, formats[format].title);
}
