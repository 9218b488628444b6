/* Reads WebP. A page of an animation is the whole canvas, as it looks at that frame. */
#include "codec/reader.h"
#include "codec/bytes.h"

#include <webp/decode.h>
#include <webp/demux.h>

enum { RIFF_HEADER_BYTES = 8 };

typedef struct {
    bool is_animated;
    int page;
} Webp;

/* It lies in the file. */
static FvBytes find_chunk(const WebPDemuxer *demuxer, const char *name)
{
    WebPChunkIterator found;
    if (!WebPDemuxGetChunk(demuxer, name, 1, &found))
        return (FvBytes){0};
    FvBytes chunk = {found.chunk.bytes, found.chunk.size};
    WebPDemuxReleaseChunkIterator(&found);
    return chunk;
}

static bool open_webp(FvSource *source, FvError *error)
{
    Webp *webp = source->state;
    FvBytes file = source->file;
    if (fv_le32(file.data + 4) > file.size - RIFF_HEADER_BYTES)
        return fv_source_truncated(source, error);
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(file.data, file.size, &features) != VP8_STATUS_OK)
        return fv_source_damaged(source, error, "its header cannot be read");
    if (!fv_source_describe(source, features.width, features.height, features.has_alpha ? 4 : 3,
                            FV_U8, error))
        return false;

    WebPDemuxer *demuxer = WebPDemux(&(WebPData){file.data, file.size});
    if (!demuxer)
        return fv_source_damaged(source, error, "its chunks do not fit together");
    int frame_count = (int)WebPDemuxGetI(demuxer, WEBP_FF_FRAME_COUNT);
    source->metadata.profile = find_chunk(demuxer, "ICCP");
    fv_exif_read(find_chunk(demuxer, "EXIF"), &source->metadata);
    WebPDemuxDelete(demuxer);

    /* A lossless frame is decoded whole, and an animation has two canvases besides. */
    webp->is_animated = features.has_animation;
    source->scratch_bytes = fv_pixel_count(source->stored) * (webp->is_animated ? 14 : 6);
    webp->page = fv_source_choose_page(source, frame_count, error);
    return webp->page >= 0;
}

static bool decode_frame(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    const Webp *webp = source->state;
    WebPAnimDecoder *decoder =
        WebPAnimDecoderNew(&(WebPData){source->file.data, source->file.size}, NULL);
    uint8_t *canvas = NULL;
    bool done = decoder != NULL;
    for (int frame = 0, time; done && frame <= webp->page; frame++)
        done = fv_cancel_check(cancel, error) && WebPAnimDecoderGetNext(decoder, &canvas, &time);
    size_t channels = (size_t)source->stored.channels;
    for (size_t i = 0; done && canvas && i < fv_pixel_count(source->stored); i++)
        memcpy((uint8_t *)source->stored.data + i * channels, canvas + i * 4, channels);
    WebPAnimDecoderDelete(decoder);
    return done;
}

static bool decode_still(const FvSource *source)
{
    FvImage image = source->stored;
    return (image.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
        source->file.data, source->file.size, image.data, fv_image_bytes(image),
        (int)image.y_stride);
}

static bool decode_webp(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    const Webp *webp = source->state;
    if (!fv_source_pixels(source, error))
        return false;
    bool done = webp->is_animated ? decode_frame(source, cancel, error) : decode_still(source);
    return done || fv_source_damaged(source, error, "its pixels cannot be decoded");
}

const FvReader fv_webp_reader = {
    .state_size = sizeof(Webp), .open = open_webp, .decode = decode_webp};
