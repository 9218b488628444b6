#include "codec/webp/key_frame.h"

#include "backend/codec/video_engines.h"
#include "codec/bytes.h"

#define START_CODE "\x9d\x01\x2a"

enum {
    HEAD_BYTES = 10,
    SIZE_BYTES = 3,
    SHOWN = 16,
    MAX_MODES_BYTES = (1 << 19) - 1,
    MAX_TOKENS_BYTES = (1 << 24) - 1,
    SEGMENTS = 4,
    NEGATIVE = 1,

    /* What a macroblock takes at most once a decoder reads only padding, and what it takes to get
     * there. An engine that runs out of data stands still for 0.3 s. */
    MODES_PADDING = 4,
    TOKENS_PADDING = 24,
    LEAD_IN_BYTES = 4096,
};

/* ---- The header ---- */

/* The header's first bit is 0 in any file that we take. That halves the boolean decoder's range to
 * 128, from where its bits at even odds are the bytes' own. Past the end, they are zeros. */
typedef struct {
    FvBytes bytes;
    size_t bit;
} BitReader;

static int read_bits(BitReader *reader, int count)
{
    int bits = 0;
    for (; count > 0; count--, reader->bit++) {
        int byte = (int)fv_number_at(reader->bytes, reader->bit / 8, 1, true);
        bits = bits << 1 | (byte >> (7 - reader->bit % 8) & 1);
    }
    return bits;
}

/* A magnitude above its sign, or 0 where it is left out. */
static int read_optional(BitReader *reader, int count)
{
    return read_bits(reader, 1) ? read_bits(reader, count + 1) : 0;
}

/* Without a map and values of its own, an engine may use those of an earlier frame. */
static bool read_segments(BitReader *reader, bool *is_filtered)
{
    enum { HAS_MAP = 4, HAS_VALUES = 2, ARE_ABSOLUTE = 1 };
    bool is_plain = read_bits(reader, 3) == (HAS_MAP | HAS_VALUES | ARE_ABSOLUTE);
    for (int i = 0; i < SEGMENTS; i++)
        is_plain &= !(read_optional(reader, 7) & NEGATIVE);
    for (int i = 0; i < SEGMENTS; i++) {
        int level = read_optional(reader, 6);
        is_plain &= !(level & NEGATIVE);
        *is_filtered |= level > 0;
    }
    for (int i = 0; i < SEGMENTS - 1; i++)
        read_bits(reader, read_bits(reader, 1) ? 8 : 0);
    return is_plain;
}

/* Only chroma may have deltas, and not of minus zero, which an engine takes for another number. */
static bool read_quantizer(BitReader *reader)
{
    read_bits(reader, 7);
    bool is_plain = read_bits(reader, 3) == 0;
    for (int i = 0; i < 2; i++)
        is_plain &= read_optional(reader, 4) != NEGATIVE;
    return is_plain;
}

/* It takes what libwebp's encoder writes by default: no other color space, clamping, or loop filter
 * than the normal ones. Elsewhere libwebp and an engine can differ. */
static bool read_header(FvKeyFrame *frame)
{
    BitReader reader = {frame->modes, 0};
    bool has_filtered_segment = false;
    if (read_bits(&reader, 2) != 0 ||
        (read_bits(&reader, 1) && !read_segments(&reader, &has_filtered_segment)))
        return false;
    bool has_simple_filter = read_bits(&reader, 1);
    int level = read_bits(&reader, 6);
    read_bits(&reader, 3); /* the sharpness */
    bool has_adjustments = read_bits(&reader, 1);
    frame->token_count = 1 << read_bits(&reader, 2);
    return !has_simple_filter && !has_adjustments && (level > 0 || !has_filtered_segment) &&
           read_quantizer(&reader);
}

/* ---- The partitions ---- */

static size_t padding(const FvKeyFrame *frame, size_t per_macroblock, int partitions)
{
    size_t rows = FV_DIV_UP(FV_DIV_UP((size_t)frame->height, 16), (size_t)partitions);
    return LEAD_IN_BYTES + rows * FV_DIV_UP((size_t)frame->width, 16) * per_macroblock;
}

static bool take(FvBytes *part, FvBytes *rest, size_t size)
{
    *part = (FvBytes){rest->data, size};
    bool is_there = size > 0 && size <= rest->size;
    *rest = fv_bytes_from(*rest, size);
    return is_there;
}

static bool find_tokens(FvKeyFrame *frame, FvBytes rest)
{
    FvBytes sizes = rest;
    int last = frame->token_count - 1;
    size_t most = MAX_TOKENS_BYTES - padding(frame, TOKENS_PADDING, frame->token_count);
    rest = fv_bytes_from(rest, (size_t)last * SIZE_BYTES);
    for (int i = 0; i <= last; i++) {
        size_t size =
            i < last ? fv_number_at(sizes, (size_t)i * SIZE_BYTES, SIZE_BYTES, false) : rest.size;
        if (size > most || !take(&frame->tokens[i], &rest, size))
            return false;
    }
    return true;
}

bool fv_key_frame_parse(FvKeyFrame *frame, FvBytes bytes)
{
    enum { NOT_KEY = 1, UNKNOWN_VERSION = 8 };
    if (bytes.size < HEAD_BYTES || !FV_HAS_MARK(bytes, SIZE_BYTES, START_CODE) ||
        (bytes.data[0] & (NOT_KEY | UNKNOWN_VERSION | SHOWN)) != SHOWN)
        return false;
    *frame =
        (FvKeyFrame){.width = (int)fv_le16(bytes.data + 6), .height = (int)fv_le16(bytes.data + 8)};
    FvBytes rest = fv_bytes_from(bytes, HEAD_BYTES);
    return FV_MAX(frame->width, frame->height) <= FV_VP8_MAX_SIDE &&
           take(&frame->modes, &rest, fv_number_at(bytes, 0, SIZE_BYTES, false) >> 5) &&
           frame->modes.size + padding(frame, MODES_PADDING, 1) <= MAX_MODES_BYTES &&
           read_header(frame) && find_tokens(frame, rest);
}

typedef struct {
    uint8_t first, rest;
} Padding;

static uint8_t *put_padded(uint8_t *at, FvBytes part, Padding pad, size_t padding_bytes)
{
    if (part.size)
        at = mempcpy(at, part.data, part.size);
    memset(at, pad.rest, padding_bytes);
    *at = pad.first;
    return at + padding_bytes;
}

/* libwebp takes the kind of loop filter from the header alone, so the version becomes 0, as fits.
 */
static size_t write_frame(uint8_t *output, const FvKeyFrame *frame, Padding pad)
{
    size_t after_modes = padding(frame, MODES_PADDING, 1);
    size_t after_tokens = padding(frame, TOKENS_PADDING, frame->token_count);
    size_t size = HEAD_BYTES + frame->modes.size + after_modes - SIZE_BYTES;
    for (int i = 0; i < frame->token_count; i++)
        size += SIZE_BYTES + frame->tokens[i].size + after_tokens;
    if (!output)
        return size;

    size_t tag = (frame->modes.size + after_modes) << 5 | SHOWN;
    uint8_t *at = mempcpy(fv_put_le(output, tag, SIZE_BYTES), START_CODE, sizeof START_CODE - 1);
    at = fv_put_le(fv_put_le(at, (uint64_t)frame->width, 2), (uint64_t)frame->height, 2);
    at = put_padded(at, frame->modes, pad, after_modes);
    for (int i = 0; i < frame->token_count - 1; i++)
        at = fv_put_le(at, frame->tokens[i].size + after_tokens, SIZE_BYTES);
    for (int i = 0; i < frame->token_count; i++)
        at = put_padded(at, frame->tokens[i], pad, after_tokens);
    return size;
}

size_t fv_key_frame_write_padded(uint8_t *output, const FvKeyFrame *frame, uint8_t mark)
{
    return write_frame(output, frame, (Padding){mark, 0});
}

size_t fv_key_frame_write_blank(uint8_t *output, const FvKeyFrame *frame, bool is_darker)
{
    /* Four segments' quantizers and filter levels of 0, their probabilities of 255, no filter, one
     * partition, and quantizer deltas of 0. The ones after it skip each macroblock, which is the
     * quickest. */
    static const uint8_t header[] = {0x3E, 0x01, 0x00, 0x80, 0x40, 0x20, 0x20, 0x20, 0x20, 0x3F,
                                     0xFF, 0xFF, 0xF8, 0x00, 0x00, 0x41, 0x04, 0x10, 0x41};
    /* No new probabilities, and a first macroblock that is predicted from the border above it. */
    static const uint8_t darkening[] = {0x00, 0x06, 0x07, 0xFF, 0xFF, 0xFC, 0xDC};
    uint8_t modes[sizeof header + sizeof darkening];
    memcpy(mempcpy(modes, header, sizeof header), darkening, sizeof darkening);
    FvKeyFrame blank = {frame->width, frame->height,
                        .modes = {modes, is_darker ? sizeof modes : sizeof header},
                        .token_count = 1};
    return write_frame(output, &blank, (Padding){UINT8_MAX, UINT8_MAX});
}
