/* Writes TIFF: uncompressed, or with deflate where a small file is asked for. */
#include "codec/writer.h"
#include "codec/bytes.h"
#include "codec/metadata/xmp.h"
#include "codec/tiff/file.h"
#include "codec/tiff/ifd.h"
#include "codec/tiff/strips.h"

#include <stdio.h>
#include <string.h>

#define MAX_CLASSIC_BYTES ((size_t)UINT32_MAX)

#define IMAGEJ_MARK "ImageJ=1.11a"

enum { GDAL_METADATA = 42112, MAX_IFD_BYTES = 512 };

/* The unit of the resolution tags. */
typedef struct {
    int tag;
    const char *name; /* ImageJ's */
    double micrometers;
} Unit;

static size_t file_bound(const FvSink *sink)
{
    size_t size = fv_image_bytes(sink->pixels);
    return size + size / 256 + sink->metadata.profile.size + 4 * FV_KIB +
           (fv_has_credits(&sink->metadata.credits) ? FV_MAX_XMP + FV_MAX_EXIF : 0);
}

static void set_samples(TIFF *tiff, FvImage image, bool has_spares)
{
    bool is_rgb = fv_color_count(image) == 3 || has_spares;
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, image.width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, image.height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, image.channels);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * (int)fv_type_size(image.type));
    TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, fv_tiff_sample_format(image.type));
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);

    uint16_t extras[FV_MAX_CHANNELS] = {EXTRASAMPLE_UNSPECIFIED};
    int extra_count = image.channels - (is_rgb ? 3 : 1);
    if (extra_count > 0 && image.alpha != FV_NO_ALPHA)
        extras[extra_count - 1] = EXTRASAMPLE_UNASSALPHA;
    if (extra_count > 0)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, extra_count, extras);
}

/* A scale is in centimeters, so that a reader of the tags alone and one that goes by ImageJ's unit
 * agree. Below some picometers, a rational of 32 bits would overflow. */
static Unit choose_unit(const FvMetadata *metadata)
{
    double most = FV_MAX(metadata->dpi_x, metadata->dpi_y);
    if (most > 4e9)
        return (Unit){RESUNIT_NONE, "nm", 1e-3};
    if (metadata->is_calibrated)
        return (Unit){RESUNIT_CENTIMETER, "cm", 1e4};
    return most > 0 ? (Unit){RESUNIT_INCH, "inch", FV_MICROMETERS_PER_INCH}
                    : (Unit){RESUNIT_NONE, NULL, 0};
}

static bool needs_imagej_description(const FvMetadata *metadata)
{
    Unit unit = choose_unit(metadata);
    return metadata->is_calibrated || (unit.name && unit.tag == RESUNIT_NONE) ||
           metadata->scaling.scale != 0;
}

/* It names no number of images, since ImageJ would then take them to lie end to end. */
static void set_imagej_description(TIFF *tiff, const FvMetadata *metadata, Unit unit)
{
    char text[256] = IMAGEJ_MARK "\n", *end = strchr(text, 0);
    if (unit.name)
        end += sprintf(end, "unit=%s\n", unit.name);
    if (unit.name && metadata->z_spacing > 0)
        end += sprintf(end, "spacing=%.12g\n", metadata->z_spacing / unit.micrometers);
    if (metadata->scaling.scale != 0) /* a straight line */
        sprintf(end, "cf=0\nc0=%.17g\nc1=%.17g\nvunit=value\n", metadata->scaling.offset,
                metadata->scaling.scale);
    TIFFSetField(tiff, TIFFTAG_IMAGEDESCRIPTION, text);
}

static void set_gdal_scaling(TIFF *tiff, FvScaling scaling, int colors)
{
    static const TIFFFieldInfo field = {GDAL_METADATA, TIFF_VARIABLE,         TIFF_VARIABLE,
                                        TIFF_ASCII,    FIELD_CUSTOM,          true,
                                        false,         (char *)"GDALMetadata"};
    char text[64 + 192 * FV_MAX_CHANNELS] = "<GDALMetadata>", *end = strchr(text, 0);
    for (int c = 0; c < colors; c++)
        end += sprintf(end,
                       "<Item name=\"OFFSET\" sample=\"%d\" role=\"offset\">%.17g</Item>"
                       "<Item name=\"SCALE\" sample=\"%d\" role=\"scale\">%.17g</Item>",
                       c, scaling.offset, c, scaling.scale);
    sprintf(end, "</GDALMetadata>");
    TIFFMergeFieldInfo(tiff, &field, 1);
    TIFFSetField(tiff, GDAL_METADATA, text);
}

static void set_credits(TIFF *tiff, const FvMetadata *metadata)
{
    char room[FV_MAX_XMP];
    FvBytes xmp = fv_xmp_write(metadata, room);
    TIFFSetField(tiff, TIFFTAG_XMLPACKET, (uint32_t)xmp.size, xmp.data);
    if (metadata->credits.copyright[0])
        TIFFSetField(tiff, TIFFTAG_COPYRIGHT, metadata->credits.copyright);
    if (metadata->credits.creator[0])
        TIFFSetField(tiff, TIFFTAG_ARTIST, metadata->credits.creator);
}

static void set_metadata(TIFF *tiff, const FvMetadata *metadata, int colors)
{
    if (fv_has_credits(&metadata->credits))
        set_credits(tiff, metadata);
    if (metadata->profile.size)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)metadata->profile.size,
                     metadata->profile.data);
    Unit unit = choose_unit(metadata);
    double inches = unit.micrometers / FV_MICROMETERS_PER_INCH;
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, unit.tag);
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, unit.name ? metadata->dpi_x * inches : 1.0);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, unit.name ? metadata->dpi_y * inches : 1.0);
    if (needs_imagej_description(metadata))
        set_imagej_description(tiff, metadata, unit);
    if (metadata->scaling.scale != 0)
        set_gdal_scaling(tiff, metadata->scaling, colors);
}

static bool write_page(TIFF *tiff, const FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    FvImage image = sink->pixels;
    set_samples(tiff, image, sink->metadata.has_spares);
    set_metadata(tiff, &sink->metadata, fv_color_count(image));
    return fv_tiff_write_strips(tiff, image, sink, cancel, error) && TIFFWriteDirectory(tiff);
}

static FvIfd header_of(const FvBuffer *file)
{
    return fv_ifd_header((FvBytes){file->data, file->size});
}

static bool have_one_shape(FvIfd a, FvIfd b)
{
    static const int tags[] = {TIFFTAG_IMAGEWIDTH, TIFFTAG_IMAGELENGTH, TIFFTAG_SAMPLESPERPIXEL,
                               TIFFTAG_BITSPERSAMPLE, TIFFTAG_SAMPLEFORMAT};
    for (int i = 0; i < FV_COUNT(tags); i++)
        if (fv_ifd_number(fv_ifd_find(a, tags[i]), 0, 0) !=
            fv_ifd_number(fv_ifd_find(b, tags[i]), 0, 0))
            return false;
    return true;
}

/* tifffile expects two things of a file with ImageJ's description. Its pages have one shape, so
 * the description is withdrawn where they do not. And their samples lie end to end if the second
 * directory comes late enough for that, so it moves to the room before the first page's samples.
 * Returns the new page's directory. */
static FvIfd keep_imagej_rules(FvBuffer *file, FvIfd first, FvIfd page, bool is_second)
{
    FvBytes text = fv_ifd_find(first, TIFFTAG_IMAGEDESCRIPTION).values;
    if (!FV_HAS_MARK(text, 0, IMAGEJ_MARK))
        return page;
    if (!have_one_shape(first, page))
        memset(file->data + (text.data - file->data), ' ', strlen(IMAGEJ_MARK));
    if (!is_second)
        return page;
    size_t room = 2 * page.offset_bytes;
    memcpy(file->data + room, file->data + page.at, page.link + page.offset_bytes - page.at);
    return fv_ifd_at(page, room);
}

static void put_link(FvBuffer *file, uint64_t link, FvIfd target)
{
    (target.big_endian ? fv_put_be : fv_put_le)(file->data + link, target.at, target.offset_bytes);
}

/* libtiff would walk all pages to link a new one. So it is shown a file of none, and the link that
 * it puts in the header is then moved to the last page. */
static bool append_page(FvSink *sink, FvBuffer *file, size_t *last_link,
                        const FvCancelToken *cancel, FvError *error)
{
    static const uint8_t room[MAX_IFD_BYTES];
    FvIfd header = header_of(file), first = fv_ifd_next(header);
    if (*last_link)
        put_link(file, header.link, fv_ifd_at(header, 0));
    bool needs_room =
        !*last_link && file != &sink->file && needs_imagej_description(&sink->metadata);
    FvTiffFile io = {.output = file, .error = error};
    const char *mode = *last_link ? "a" : file->capacity > MAX_CLASSIC_BYTES ? "w8" : "w";
    TIFF *tiff = fv_tiff_open(&io, mode);
    bool done = tiff && (!needs_room || fv_buffer_append(file, room, sizeof room, error)) &&
                write_page(tiff, sink, cancel, error);
    if (tiff)
        TIFFClose(tiff);
    if (!done)
        return fv_fail(error, FV_INTERNAL, "The TIFF encoder failed: %s.", io.complaint);

    FvIfd page = fv_ifd_next(header_of(file));
    if (*last_link) {
        first = fv_ifd_at(page, first.at); /* the bytes may have moved */
        page = keep_imagej_rules(file, first, page, *last_link == first.link);
        put_link(file, *last_link, page);
        put_link(file, header.link, first);
    }
    *last_link = page.link;
    return true;
}

static bool add_page(FvSink *sink, FvPages *pages, const FvCancelToken *cancel, FvError *error)
{
    return append_page(sink, &pages->file, &pages->last_offset, cancel, error);
}

static bool encode_tiff(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    return fv_buffer_reserve(&sink->file, file_bound(sink), error) &&
           append_page(sink, &sink->file, &(size_t){0}, cancel, error);
}

static size_t tiff_host_bytes(const FvSink *sink)
{
    return fv_image_bytes(sink->pixels) + file_bound(sink) + fv_tiff_strips_scratch(sink);
}

const FvWriter fv_tiff_writer = {
    .max_depth = 32,
    .max_side = FV_MAX_SIDE,
    .has_bilevel = true,
    .keeps_alpha = true,
    .color_tags = FV_TAG_PROFILES,
    .host_bytes = tiff_host_bytes,
    .encode = encode_tiff,
    .add_page = add_page,
    .page_bytes = file_bound,
};
