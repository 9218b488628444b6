/* Reads WebP. libwebp decodes the bitstreams. The container is walked here, since its demuxer
 * refuses a wrong RIFF size, and parses every frame for each page. */
#include "codec/animation.h"
#include "codec/webp/chunks.h"
#include "codec/webp/video.h"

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
static bool walk_chunks(FvInput *input, Webp *webp)
{
    FvBytes file = input->file;
    FvPageIndex *index = &input->index;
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
            input->header.timing =
                (FvTiming){.is_timed = true, .plays = (int)fv_le16(chunk.data + 4)};
        } else if (fv_riff_is(chunk, "ICCP") && !webp->profile.data) {
            webp->profile = chunk;
        } else if (fv_riff_is(chunk, "EXIF") && !webp->exif.data) {
            webp->exif = chunk;
        }
    }
    uint64_t stated = FV_RIFF_HEAD + (uint64_t)fv_le32(file.data + 4);
    if (stated > file.size || stated < FV_MIN(offset, file.size))
        fv_input_warn(input, "The WebP file's RIFF size is wrong, or its metadata is cut short.");
    FvBytes rest = fv_bytes_from(file, offset);
    return !FV_HAS_MARK(rest, 0, "ANMF") &&
           (stated <= file.size + FV_RIFF_HEAD || webp->exif.data || FV_HAS_MARK(rest, 0, "EXIF") ||
            FV_HAS_MARK(rest, 0, "XMP "));
}

static bool open_webp(FvInput *input, FvError *error)
{
    Webp *webp = input->state;
    bool is_whole = walk_chunks(input, webp);
    int flags = webp->header.data ? webp->header.data[0] : 0;
    WebPBitstreamFeatures features = {0};
    webp->is_animated = flags & FV_VP8X_ANIMATION;
    if (webp->is_animated) {
        features.width = le24(webp->header.data + 4) + 1;
        features.height = le24(webp->header.data + 7) + 1;
    } else {
        webp->bitstream = fv_webp_bitstream(input->file, FV_WEBP_FIRST_CHUNK);
    }
    if (!is_whole && !webp->bitstream.data)
        return fv_input_truncated(input, error);
    if (webp->is_animated ? input->index.page_count == 0
                          : WebPGetFeatures(webp->bitstream.data, webp->bitstream.size,
                                            &features) != VP8_STATUS_OK)
        return fv_input_damaged(input, error, "it has no image, or one that is cut short");
    bool has_alpha = features.has_alpha || flags & FV_VP8X_ALPHA;
    if (!fv_input_describe(input, features.width, features.height, 3 + has_alpha, FV_U8, error))
        return false;
    if (!webp->is_animated)
        input->coded_at = (size_t)(webp->bitstream.data - input->file.data);
    input->metadata.profile = webp->profile;
    fv_exif_read(webp->exif, &input->metadata);

    /* A lossless bitstream is decoded whole, and a frame is decoded before it is drawn. */
    input->scratch_bytes = fv_pixel_count(input->stored) * (webp->is_animated ? 10 : 6);
    webp->page =
        fv_input_choose_page(input, webp->is_animated ? input->index.page_count : 1, error);
    fv_animation_open(input);
    return webp->page >= 0;
}

static bool decode_bitstream(const FvInput *input, FvBytes data, FvImage image, FvError *error)
{
    int width = 0, height = 0;
    bool fits = WebPGetInfo(data.data, data.size, &width, &height) && width == image.width &&
                height == image.height;
    return (fits &&
            (image.channels == 4 ? WebPDecodeRGBAInto : WebPDecodeRGBInto)(
                data.data, data.size, image.data, fv_image_bytes(image), (int)image.y_stride)) ||
           fv_input_damaged(input, error, "its pixels cannot be decoded");
}

static bool next_frame(FvInput *input, uint64_t *offset, FvFrame *frame, FvError *error)
{
    bool is_first = *offset == FV_WEBP_FIRST_CHUNK;
    FvBytes chunk;
    do {
        if (!fv_riff_next(input->file, offset, &chunk))
            return fv_input_truncated(input, error);
    } while (!fv_riff_is(chunk, "ANMF"));
    if (chunk.size < FV_ANMF_BYTES)
        return fv_input_damaged(input, error, "an ANMF chunk is too short");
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
    return (frame->left + frame->width <= input->stored.width &&
            frame->top + frame->height <= input->stored.height) ||
           fv_input_damaged(input, error, "a frame lies outside the image");
}

static bool draw_frame(FvInput *input, const FvFrame *frame, FvImage area,
                       const FvCancelToken *cancel, FvError *error)
{
    (void)cancel;
    FvPool *pool = input->device->host_pool;
    FvImage image = fv_shape(area.width, area.height, 4, FV_U8);
    image = fv_interleaved(image, fv_take_memory(pool, fv_image_bytes(image), error));
    bool ok = image.data && decode_bitstream(input, frame->data, image, error);
    if (ok)
        fv_animation_draw(area, image, frame->blends);
    fv_pool_free(pool, image.data);
    return ok;
}

static bool decode_webp(FvInput *input, const FvCancelToken *cancel, FvError *error)
{
    static const FvFrameReader frames = {next_frame, draw_frame};
    const Webp *webp = input->state;
    if (webp->is_animated)
        return fv_animation_decode(input, &frames, FV_WEBP_FIRST_CHUNK, webp->page, cancel, error);
    return fv_input_pixels(input, error) &&
           decode_bitstream(input, webp->bitstream, input->stored, error);
}

const FvReader fv_webp_reader = {.state_size = sizeof(Webp),
                                 .open = open_webp,
                                 .decode = decode_webp,
                                 .fast_path = &fv_webp_fast_path};
