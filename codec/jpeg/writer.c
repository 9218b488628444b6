/* Writes JPEG, on the back end where it has an encoder and the image is worth it, and else by
 * libjpeg. Either writes after a gap, which then takes our own opening and metadata. */
#include "codec/writer.h"
#include "codec/bytes.h"
#include "codec/jpeg/encoder.h"
#include "codec/jpeg/libjpeg.h"
#include "codec/xmp.h"

#define XMP_MARK "http://ns.adobe.com/xap/1.0/"
#define EXIF_MARK "Exif\0"

enum {
    MIN_DEVICE_PIXELS = 32 << 10,
    FULL_CHROMA_QUALITY = 90, /* from here on, halved chroma would be the largest error */
    MARKER_BYTES = 2,
    SEGMENT_HEADER_BYTES = 4,
    JFIF_BYTES = 14,
    MAX_PIECE_BYTES = UINT16_MAX - 2 - FV_JPEG_PIECE_HEADER_BYTES,
};

static FvJpegSettings settings(const FvSink *sink)
{
    return (FvJpegSettings){sink->options.quality, sink->options.quality < FULL_CHROMA_QUALITY};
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

static void splice_metadata(FvSink *sink)
{
    FvBuffer *file = &sink->file;
    uint8_t *segments = file->data + gap_bytes(sink) + MARKER_BYTES;
    if (segments[1] == JPEG_APP0) { /* the encoder's own JFIF segment */
        size_t size = MARKER_BYTES + fv_be16(segments + MARKER_BYTES);
        file->size -= size;
        memmove(segments, segments + size, (size_t)(file->data + file->size - segments));
    }
    uint8_t *at = fv_put_be(file->data, 0xff00 | FV_JPEG_SOI, 2);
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

/* False where the pixels must come to the host after all. */
static bool encode_on_device(FvSink *sink, FvExec *x, FvImage image)
{
    const FvJpegStages *stages = sink->device->backend->jpeg;
    if (!stages || fv_pixel_count(image) < MIN_DEVICE_PIXELS || !stages->has_encoder(sink->device))
        return false;
    if (!fv_enqueue(x, 64.0 * (double)fv_sample_count(image), 4 * fv_image_bytes(image)))
        return true;
    size_t size = stages->encode(x->stream, image, settings(sink));
    size_t gap = gap_bytes(sink);
    if (size == 0 || !fv_buffer_reserve(&sink->file, gap + size, x->error))
        return false;
    stages->fetch(x->stream, sink->file.data + gap, size);
    sink->file.size = gap + size;
    return true;
}

static void store_jpeg(FvSink *sink, FvExec *x, FvImage image)
{
    /* The search for a quality needs the pixels. */
    if (sink->options.max_bytes || !encode_on_device(sink, x, image))
        fv_sink_download(sink, x, image);
}

/* Noise at the highest qualities comes out larger than its pixels. */
static size_t jpeg_host_bytes(const FvSink *sink)
{
    return gap_bytes(sink) + fv_image_bytes(sink->pixels) * (settings(sink).halves_chroma ? 2 : 4);
}

static bool encode_jpeg(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    if (sink->pixels.data) {
        if (!fv_buffer_reserve(&sink->file, gap_bytes(sink), error))
            return false;
        sink->file.size = gap_bytes(sink);
        if (!fv_jpeg_encode_on_host(&sink->file, sink->pixels, settings(sink), cancel, error))
            return false;
    }
    splice_metadata(sink);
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
