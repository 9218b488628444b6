/* Reads WebP. libwebp decodes the bitstreams. The container is walked here, since its demuxer
 * refuses a wrong RIFF size, and parses every frame for each page. */
#include "codec/animation.h"
#include "codec/bytes.h"

#include <ctype.h>
#include <webp/decode.h>

enum { CHUNK_HEAD = 8, FIRST_CHUNK = 12, VP8X_BYTES = 10, ANMF_BYTES = 16 };
enum { HAS_ANIMATION = 0x02, HAS_ALPHA = 0x10 }; /* VP8X's flags */
enum { CLEARS = 0x01, DOES_NOT_BLEND = 0x02 };   /* ANMF's */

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

/* Gives the data of the chunk at `offset`, and moves past it. False unless a whole one is there. */
static bool next_chunk(FvBytes bytes, uint64_t *offset, FvBytes *chunk)
{
    FvBytes rest = fv_bytes_from(bytes, *offset);
    if (rest.size < CHUNK_HEAD || fv_le32(rest.data + 4) > rest.size - CHUNK_HEAD)
        return false;
    *chunk = (FvBytes){rest.data + CHUNK_HEAD, fv_le32(rest.data + 4)};
    *offset += CHUNK_HEAD + FV_ROUND_UP(chunk->size, 2);
    return true;
}

static bool is(FvBytes chunk, const char *type)
{
    return memcmp(chunk.data - CHUNK_HEAD, type, 4) == 0;
}

/* Empty where the chunks from `offset` on hold none. libwebp reads the padding too, if any. */
static FvBytes find_bitstream(FvBytes bytes, uint64_t offset)
{
    const uint8_t *start = NULL;
    for (FvBytes chunk; next_chunk(bytes, &offset, &chunk);) {
        bool has_colors = is(chunk, "VP8 ") || is(chunk, "VP8L");
        if (!start && (has_colors || is(chunk, "ALPH")))
            start = chunk.data - CHUNK_HEAD;
        if (has_colors)
            return (FvBytes){start, (size_t)(bytes.data + FV_MIN(offset, bytes.size) - start)};
    }
    return (FvBytes){0};
}

/* False where frames may be missing. */
static bool walk_chunks(FvSource *source, Webp *webp)
{
    FvBytes file = source->file;
    FvPageIndex *index = &source->index;
    bool is_indexed = index->page_count > 0;
    uint64_t offset = FIRST_CHUNK;
    for (FvBytes chunk; next_chunk(file, &offset, &chunk) && isalpha(chunk.data[-CHUNK_HEAD]);) {
        if (is(chunk, "ANMF") && is_indexed) {
            offset = FV_MAX(offset, index->pages_end);
        } else if (is(chunk, "ANMF")) {
            index->page_count++;
            index->pages_end = offset;
        } else if (is(chunk, "VP8X") && !webp->header.data && chunk.size >= VP8X_BYTES) {
            webp->header = chunk;
        } else if (is(chunk, "ICCP") && !webp->profile.data) {
            webp->profile = chunk;
        } else if (is(chunk, "EXIF") && !webp->exif.data) {
            webp->exif = chunk;
        }
    }
    uint64_t stated = CHUNK_HEAD + (uint64_t)fv_le32(file.data + 4);
    if (stated > file.size || stated < FV_MIN(offset, file.size))
        fv_source_warn(source, "The WebP file's RIFF size is wrong, or its metadata is cut short.");
    FvBytes rest = fv_bytes_from(file, offset);
    return !FV_HAS_MARK(rest, 0, "ANMF") &&
           (stated <= file.size + CHUNK_HEAD || webp->exif.data || FV_HAS_MARK(rest, 0, "EXIF") ||
            FV_HAS_MARK(rest, 0, "XMP "));
}

static bool open_webp(FvSource *source, FvError *error)
{
    Webp *webp = source->state;
    bool is_whole = walk_chunks(source, webp);
    int flags = webp->header.data ? webp->header.data[0] : 0;
    WebPBitstreamFeatures features = {0};
    webp->is_animated = flags & HAS_ANIMATION;
    if (webp->is_animated) {
        features.width = le24(webp->header.data + 4) + 1;
        features.height = le24(webp->header.data + 7) + 1;
    } else {
        webp->bitstream = find_bitstream(source->file, FIRST_CHUNK);
    }
    if (!is_whole && !webp->bitstream.data)
        return fv_source_truncated(source, error);
    if (webp->is_animated ? source->index.page_count == 0
                          : WebPGetFeatures(webp->bitstream.data, webp->bitstream.size,
                                            &features) != VP8_STATUS_OK)
        return fv_source_damaged(source, error, "it has no image, or one that is cut short");
    bool has_alpha = features.has_alpha || flags & HAS_ALPHA;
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
    bool is_first = *offset == FIRST_CHUNK;
    FvBytes chunk;
    do {
        if (!next_chunk(source->file, offset, &chunk))
            return fv_source_truncated(source, error);
    } while (!is(chunk, "ANMF"));
    if (chunk.size < ANMF_BYTES)
        return fv_source_damaged(source, error, "an ANMF chunk is too short");
    int flags = chunk.data[ANMF_BYTES - 1];
    *frame = (FvFrame){
        .left = 2 * le24(chunk.data),
        .top = 2 * le24(chunk.data + 3),
        .width = le24(chunk.data + 6) + 1,
        .height = le24(chunk.data + 9) + 1,
        .disposal = flags & CLEARS ? FV_DISPOSE_CLEAR : FV_DISPOSE_KEEP,
        .blends = !is_first && !(flags & DOES_NOT_BLEND),
        .data = find_bitstream(chunk, ANMF_BYTES),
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
        return fv_animation_decode(source, &frames, FIRST_CHUNK, webp->page, cancel, error);
    return fv_source_pixels(source, error) &&
           decode_bitstream(source, webp->bitstream, source->stored, error);
}

const FvReader fv_webp_reader = {
    .state_size = sizeof(Webp), .open = open_webp, .decode = decode_webp};
