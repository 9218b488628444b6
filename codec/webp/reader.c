/* Reads WebP. libwebp decodes the bitstreams. The container is walked here, since its demuxer
 * refuses a wrong RIFF size, and parses every frame for each page. */
#include "codec/animation.h"
#include "codec/webp/chunks.h"

#include <ctype.h>
#include <webp/decode.h>

/* All lie in the file, and one that it lacks has no data. */
typedef struct {
    FvBytes header, profile, exif;
    FvBytes bitstream; /* a still image's chunks, from ALPH to VP8 or VP8L, with their heads */
    bool is_animated;
    int page;
} Webp;

static int le24(const uint8_t *at)
{
    return at[2] << 16 | (int)fv_le16(at);
}

/* False where frames may be missing. */
static bool walk_chunks(FvSource *source, Webp *webp)
{
    FvBytes file = source->file;
    FvPageIndex *index = &source->index;
    bool is_indexed = index->page_count > 0;
    uint64_t offset = FV_WEBP_FIRST_CHUNK;
    for (FvBytes chunk;
         fv_riff_next(file, &offset, &chunk) && isalpha(chunk.data[-FV_RIFF_HEAD]);) {
        if (fv_riff_is(chunk, "ANMF") && is_indexed) {
            offset = FV_MAX(offset, index->pages_end);
        } else if (fv_riff_is(chunk, "ANMF")) {
            index->page_count++;
            index->pages_end = offset;
        } else if (fv_riff_is(chunk, "VP8X") && !webp->header.data && chunk.size >= FV_VP8X_BYTES) {
            webp->header = chunk;
        } else if (fv_riff_is(chunk, "ANIM") && chunk.size >= FV_ANIM_BYTES) {
            source->header.timing =
                (FvTiming){.is_timed = true, .plays = (int)fv_le16(chunk.data + 4)};
        } else if (fv_riff_is(chunk, "ICCP") && !webp->profile.data) {
            webp->profile = chunk;
        } else if (fv_riff_is(chunk, "EXIF") && !webp->exif.data) {
            webp->exif = chunk;
        }
    }
    uint64_t stated = FV_RIFF_HEAD + (uint64_t)fv_le32(file.data + 4);
    if (stated > file.size || stated < FV_MIN(offset, file.size))
        fv_source_warn(source, "The WebP file's RIFF size is wrong, or its metadata is cut short.");
    FvBytes rest = fv_bytes_from(file, offset);
    return !FV_HAS_MARK(rest, 0, "ANMF") &&
           (stated <= file.size + FV_RIFF_HEAD || webp->exif.data || FV_HAS_MARK(rest, 0, "EXIF") ||
            FV_HAS_MARK(rest, 0, "XMP "));
}

static bool open_webp(FvSource *source, FvError *error)
{
    Webp *webp = source->state;
    bool is_whole = walk_chunks(source, webp);
    int flags = webp->header.data ? webp->header.data[0] : 0;
    WebPBitstreamFeatures features = {0};
    webp->is_animated = flags & FV_VP8X_ANIMATION;
    if (webp->is_animated) {
        features.width = le24(webp->header.data + 4) + 1;
        features.height = le24(webp->header.data + 7) + 1;
    } else {
        webp->bitstream = fv_webp_bitstream(source->file, FV_WEBP_FIRST_CHUNK);
    }
    if (!is_whole && !webp->bitstream.data)
        return fv_source_truncated(source, error);
    if (webp->is_animated ? source->index.page_count == 0
                          : WebPGetFeatures(webp->bitstream.data, webp->bitstream.size,
                                            &features) != VP8_STATUS_OK)
        return fv_source_damaged(source, error, "it has no image, or one that is cut short");
    bool has_alpha = features.has_alpha || flags & FV_VP8X_ALPHA;
    if (!fv_source_describe(source, features.width, features.height, 3 + has_alpha, FV_U8, error))
        return false;
    source->metadata.profile = webp->profile;
    fv_exif_read(webp->exif, &source->metadata);

    /* A lossless bitstream is decoded whole, and a frame is decoded before it is drawn. */
    source->scratch_bytes = fv_pixel_count(source->stored) * (webp->is_animated ? 10 : 6);
    webp->page =
        fv_source_choose_page(source, webp->is_animated ? source->index.page_count : 1, error);
    fv_animation_open(source);
    return webp->page >= 0;
}

static bool decode_bitstream(const FvSource *source, FvBytes data, FvImage image, FvError *error)
{
    int width = 0, height = 0;
    bool fits = WebPGetInfo(data.data, data.size, &width, &height) && width == image.width &&
                height == image.height;
    return (fits &&
            (image.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
                data.data, data.size, image.data, fv_image_bytes(image), (int)image.y_stride)) ||
           fv_source_damaged(source, error, "its pixels cannot be decoded");
}

static bool next_frame(FvSource *source, uint64_t *offset, FvFrame *frame, FvError *error)
{
    bool is_first = *offset == FV_WEBP_FIRST_CHUNK;
    FvBytes chunk;
    do {
        if (!fv_riff_next(source->file, offset, &chunk))
            return fv_source_truncated(source, error);
    } while (!fv_riff_is(chunk, "ANMF"));
    if (chunk.size < FV_ANMF_BYTES)
        return fv_source_damaged(source, error, "an ANMF chunk is too short");
    int flags = chunk.data[FV_ANMF_BYTES - 1];
    *frame = (FvFrame){
        .left = 2 * le24(chunk.data),
        .top = 2 * le24(chunk.data + 3),
        .width = le24(chunk.data + 6) + 1,
        .height = le24(chunk.data + 9) + 1,
        .milliseconds = le24(chunk.data + 12),
        .disposal = flags & FV_ANMF_CLEARS ? FV_DISPOSE_CLEAR : FV_DISPOSE_KEEP,
        .blends = !is_first && !(flags & FV_ANMF_DOES_NOT_BLEND),
        .data = fv_webp_bitstream(chunk, FV_ANMF_BYTES),
    };
    return (frame->left + frame->width <= source->stored.width &&
            frame->top + frame->height <= source->stored.height) ||
           fv_source_damaged(source, error, "a frame lies outside the image");
}

static bool draw_frame(FvSource *source, const FvFrame *frame, FvImage area,
                       const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    FvPool *pool = source->device->host_pool;
    FvImage image = fv_shape(area.width, area.height, 4, FV_U8);
    image = fv_interleaved(image, fv_take_memory(pool, fv_image_bytes(image), error));
    bool ok = image.data && decode_bitstream(source, frame->data, image, error);
    if (ok)
        fv_animation_draw(area, image, frame->blends);
    fv_pool_free(pool, image.data);
    return ok;
}

static bool decode_webp(FvSource *source, const FvCancelToken *cancel, FvError *error)
{
    static const FvFrameReader frames = {next_frame, draw_frame};
    const Webp *webp = source->state;
    if (webp->is_animated)
        return fv_animation_decode(source, &frames, FV_WEBP_FIRST_CHUNK, webp->page, cancel, error);
    return fv_source_pixels(source, error) &&
           decode_bitstream(source, webp->bitstream, source->stored, error);
}

const FvReader fv_webp_reader = {
    .state_size = sizeof(Webp), .open = open_webp, .decode = decode_webp};
