/* Writes JPEG, on the back end where it has an encoder, and else by libjpeg.
 * Either writes after a gap, which then takes our own opening and metadata. */
#include "codec/writer.h"
#include "codec/bytes.h"
#include "codec/jpeg/encoder.h"
#include "codec/jpeg/libjpeg.h"
#include "codec/jpeg/quality.h"
#include "codec/metadata/xmp.h"

#define XMP_MARK "http://ns.adobe.com/xap/1.0/"
#define EXIF_MARK "Exif\0"

enum {
    MARKER_BYTES = 2,
    SEGMENT_HEADER_BYTES = 4,
    JFIF_BYTES = 14,
    MAX_SURE_ROOM = 1 << 20,
    HEADER_ROOM = 2048, /* for the tables and the headers of the frame and the scan */
    MAX_PIECE_BYTES = UINT16_MAX - 2 - FV_JPEG_PIECE_HEADER_BYTES,
};

static FvJpegSettings settings_of(const FvSink *sink)
{
    return fv_jpeg_settings(sink->options.quality, sink->pixels.channels,
                            sink->options.compression == FV_COMPRESS_SMALL);
}

static size_t piece_count(FvBytes profile)
{
    return FV_DIV_UP(profile.size, MAX_PIECE_BYTES);
}

/* The size of our segments. The encoder's start marker adds the room for ours. */
static size_t gap_bytes(const FvSink *sink)
{
    FvBytes profile = sink->metadata.profile;
    return SEGMENT_HEADER_BYTES + JFIF_BYTES + profile.size +
           piece_count(profile) * (SEGMENT_HEADER_BYTES + FV_JPEG_PIECE_HEADER_BYTES);
}

static uint8_t *begin_segment(uint8_t *at, int marker, size_t body_size)
{
    return fv_put_be(fv_put_be(at, 0xff00 | (size_t)marker, 2), body_size + 2, 2);
}

static uint8_t *put_jfif(uint8_t *at, const FvMetadata *metadata)
{
    bool has_dpi = fv_resolution_fits(metadata, 1, UINT16_MAX);
    at = mempcpy(begin_segment(at, JPEG_APP0, JFIF_BYTES), "JFIF\0\1\1", 7);
    *at++ = has_dpi;
    at = fv_put_be(at, has_dpi ? (size_t)lround(metadata->dpi_x) : 1, 2);
    at = fv_put_be(at, has_dpi ? (size_t)lround(metadata->dpi_y) : 1, 2);
    return fv_put_be(at, 0, 2); /* no thumbnail */
}

static void put_profile(uint8_t *at, FvBytes profile)
{
    for (size_t i = 0; i < piece_count(profile); i++) {
        size_t size = FV_MIN(profile.size - i * MAX_PIECE_BYTES, MAX_PIECE_BYTES);
        at = begin_segment(at, FV_JPEG_PROFILE, FV_JPEG_PIECE_HEADER_BYTES + size);
        at = mempcpy(at, FV_JPEG_PROFILE_MARK, FV_JPEG_PIECE_NUMBER_AT);
        *at++ = (uint8_t)(i + 1);
        *at++ = (uint8_t)piece_count(profile);
        at = mempcpy(at, profile.data + i * MAX_PIECE_BYTES, size);
    }
}

static void put_opening(FvSink *sink)
{
    uint8_t *at = fv_put_be(sink->file.data, 0xff00 | FV_JPEG_SOI, 2);
    put_profile(put_jfif(at, &sink->metadata), sink->metadata.profile);
}

/* Right after the JFIF segment. */
static bool insert_app1(FvBuffer *file, const char *mark, size_t mark_size, FvBytes body,
                        FvError *error)
{
    if (body.size == 0)
        return true;
    uint8_t segment[SEGMENT_HEADER_BYTES + sizeof XMP_MARK + FV_MAX_XMP];
    uint8_t *end = begin_segment(segment, JPEG_APP0 + 1, mark_size + body.size);
    end = mempcpy(mempcpy(end, mark, mark_size), body.data, body.size);
    return fv_buffer_insert(file, MARKER_BYTES + SEGMENT_HEADER_BYTES + JFIF_BYTES,
                            (FvBytes){segment, (size_t)(end - segment)}, error);
}

static bool insert_notes(FvSink *sink, FvError *error)
{
    char xmp[FV_MAX_XMP];
    uint8_t exif[FV_MAX_EXIF];
    return insert_app1(&sink->file, XMP_MARK, sizeof XMP_MARK, fv_xmp_write(&sink->metadata, xmp),
                       error) &&
           insert_app1(&sink->file, EXIF_MARK, sizeof EXIF_MARK,
                       fv_exif_write(&sink->metadata.credits, exif), error);
}

/* The quantization tables and the frame header. */
static uint8_t *put_frame(uint8_t *at, FvImage image, const FvJpegSettings *settings)
{
    for (int table = 0; table < FV_MIN(image.channels, 2); table++) {
        at = begin_segment(at, FV_JPEG_DQT, 1 + FV_JPEG_BLOCK);
        *at++ = (uint8_t)table;
        for (int i = 0; i < FV_JPEG_BLOCK; i++)
            *at++ = settings->quantization[table][fv_jpeg_zigzag[i]];
    }
    at = begin_segment(at, FV_JPEG_SOF0, 6 + 3 * (size_t)image.channels);
    *at++ = BITS_IN_JSAMPLE;
    at = fv_put_be(fv_put_be(at, (size_t)image.height, 2), (size_t)image.width, 2);
    *at++ = (uint8_t)image.channels;
    for (int c = 0; c < image.channels; c++) {
        *at++ = (uint8_t)(c + 1);
        *at++ = c == 0 && settings->halves_chroma ? 0x22 : 0x11;
        *at++ = c > 0;
    }
    return at;
}

static size_t file_room(const FvSink *sink, size_t scan_bytes)
{
    return gap_bytes(sink) + HEADER_ROOM + scan_bytes;
}

/* The back end writes straight into the file, and its size into the gap. */
static size_t *device_size(const FvSink *sink)
{
    return (size_t *)sink->file.data;
}

static void start_on_device(FvSink *sink, FvExec *x, FvImage image, size_t room)
{
    const FvJpegStages *stages = sink->device->backend->jpeg;
    FvJpegSettings settings = settings_of(sink);
    FvBuffer *file = &sink->file;
    if (!fv_enqueue(x, 64.0 * (double)fv_sample_count(image),
                    stages->encode_scratch(image, &settings)) ||
        !fv_buffer_reserve(file, room, x->error))
        return;
    uint8_t *end = put_frame(file->data + gap_bytes(sink) + MARKER_BYTES, image, &settings);
    file->size = (size_t)(end - file->data);
    stages->encode(x->stream, end, file->capacity - file->size, device_size(sink), image,
                   &settings);
}

static size_t coefficient_count(const FvSink *sink)
{
    FvJpegSettings settings = settings_of(sink);
    return fv_jpeg_coefficient_count(sink->pixels, &settings);
}

/* A small image gets all the room that it could take, and needs no wait. 0 for a larger one. */
static size_t sure_room(const FvSink *sink)
{
    size_t room = file_room(sink, FV_JPEG_MAX_COEFFICIENT_BYTES * coefficient_count(sink));
    return room < MAX_SURE_ROOM ? room : 0;
}

/* Few photos take half a byte for each coefficient, and those are encoded again. */
static void encode_on_device(FvSink *sink, FvExec *x, FvImage image)
{
    size_t sure = sure_room(sink);
    start_on_device(sink, x, image, sure ? sure : file_room(sink, coefficient_count(sink) / 2));
    if (sure || !fv_is_live(x) || !fv_wait(x))
        return;
    size_t size = sink->file.size + *device_size(sink);
    if (size > sink->file.capacity) {
        fv_buffer_free(&sink->file);
        start_on_device(sink, x, image, size);
    }
}

static bool suits_device(const FvSink *sink)
{
    /* The search for a quality needs the pixels. */
    return sink->device->backend->jpeg && !sink->options.max_bytes &&
           sink->options.compression == FV_COMPRESS_FAST;
}

static void store_jpeg(FvSink *sink, FvExec *x, FvImage image)
{
    if (suits_device(sink))
        encode_on_device(sink, x, image);
    else
        fv_sink_download(sink, x, image);
}

/* Noise at the highest qualities takes more than a byte for each coefficient. */
static size_t jpeg_host_bytes(const FvSink *sink)
{
    FvJpegSettings settings = settings_of(sink);
    size_t file = file_room(sink, 2 * coefficient_count(sink));
    if (suits_device(sink))
        return FV_MAX(file, sure_room(sink));
    return file + fv_image_bytes(sink->pixels) + fv_jpeg_encode_scratch(sink->pixels, &settings);
}

static bool encode_jpeg(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    if (sink->pixels.data) {
        FvJpegSettings settings = settings_of(sink);
        if (!fv_buffer_reserve(&sink->file, gap_bytes(sink), error))
            return false;
        sink->file.size = gap_bytes(sink);
        if (!fv_jpeg_encode_on_host(&sink->file, sink->pixels, &settings, cancel, error))
            return false;
    } else {
        sink->file.size += *device_size(sink);
    }
    put_opening(sink);
    return insert_notes(sink, error);
}

const FvWriter fv_jpeg_writer = {
    .max_depth = 8,
    .max_side = JPEG_MAX_DIMENSION,
    .store = store_jpeg,
    .color_tags = FV_TAG_PROFILES,
    .host_bytes = jpeg_host_bytes,
    .encode = encode_jpeg,
};
