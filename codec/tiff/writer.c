/* Writes TIFF: uncompressed, or with deflate where a small file is asked for. */
#include "codec/writer.h"
#include "codec/tiff/file.h"

#define STRIP_BYTES (256 * FV_KIB)
#define MAX_CLASSIC_BYTES ((size_t)UINT32_MAX)

static size_t file_bound(const FvSink *sink)
{
    size_t size = fv_image_bytes(sink->pixels);
    return size + size / 256 + sink->metadata.profile.size + 4 * FV_KIB;
}

static void set_samples(TIFF *tiff, FvImage image)
{
    int format = image.type == FV_F32   ? SAMPLEFORMAT_IEEEFP
                 : image.type == FV_I32 ? SAMPLEFORMAT_INT
                 : image.type == FV_C64 ? SAMPLEFORMAT_COMPLEXIEEEFP
                                        : SAMPLEFORMAT_UINT;
    bool is_rgb = fv_color_count(image) == 3;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, image.channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)fv_type_size(image.type));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, format);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);

    uint16_t extras[FV_MAX_CHANNELS] = {EXTRASAMPLE_UNSPECIFIED};
    int extra_count = image.channels - (is_rgb ? 3 : 1);
    if (extra_count > 0 && image.alpha != FV_NO_ALPHA)
        extras[extra_count - 1] = EXTRASAMPLE_UNASSALPHA;
    if (extra_count > 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, extra_count, extras);
}

static void set_metadata(TIFF *tiff, const FvMetadata *metadata)
{
    if (metadata->profile.size)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)metadata->profile.size,
                     metadata->profile.data);
    bool has_dpi = metadata->dpi_x > 0;
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, has_dpi ? RESUNIT_INCH : RESUNIT_NONE);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, has_dpi ? metadata->dpi_x : 1.0);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, has_dpi ? metadata->dpi_y : 1.0);
}

/* Floats get no predictor, since many readers lack theirs. */
static void set_compression(TIFF *tiff, FvType type)
{
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    if (type == FV_U8 || type == FV_U16)
        TIFFSetField(tiff, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

static bool write_page(TIFF *tiff, const FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    FvImage image = sink->pixels;
    int rows = (int)FV_DIV_UP(STRIP_BYTES, fv_image_bytes(fv_resized(image, image.width, 1)));
    set_samples(tiff, image);
    set_metadata(tiff, &sink->metadata);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, FV_MIN(rows, image.height));
    if (sink->options.compression == FV_COMPRESS_SMALL)
        set_compression(tiff, image.type);

    for (int top = 0; top < image.height; top += rows) {
        FvImage strip = fv_window(image, 0, top, image.width, FV_MIN(rows, image.height - top));
        if (!fv_cancel_check(cancel, error) ||
            TIFFWriteEncodedStrip(tiff, top / rows, strip.data, (tmsize_t)fv_image_bytes(strip)) <
                0)
            return false;
    }
    return TIFFWriteDirectory(tiff);
}

bool fv_sink_add_page(FvSink *sink, FvBuffer *book, const FvCancelToken *cancel, FvError *error)
{
    FvTiffFile file = {.output = book, .error = error};
    const char *mode = book->size ? "a" : book->capacity > MAX_CLASSIC_BYTES ? "w8" : "w";
    TIFF *tiff = fv_tiff_open(&file, mode);
    bool done = tiff && write_page(tiff, sink, cancel, error);
    if (tiff)
        TIFFClose(tiff);
    return done || fv_fail(error, FV_INTERNAL, "The TIFF encoder failed: %s.", file.complaint);
}

size_t fv_sink_page_bytes(const FvSink *sink)
{
    return file_bound(sink);
}

static bool encode_tiff(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    return fv_buffer_reserve(&sink->file, file_bound(sink), error) &&
           fv_sink_add_page(sink, &sink->file, cancel, error);
}

static size_t tiff_host_bytes(const FvSink *sink)
{
    return fv_image_bytes(sink->pixels) + file_bound(sink);
}

const FvWriter fv_tiff_writer = {
    .max_depth = 32,
    .max_side = FV_MAX_SIDE,
    .keeps_alpha = true,
    .color_tags = FV_TAG_PROFILES,
    .host_bytes = tiff_host_bytes,
    .encode = encode_tiff,
};
