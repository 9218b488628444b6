#include "codec/png/layout.h"

#include "codec/bytes.h"
#include "codec/png/expand.h"
#include "codec/png/metadata.h"

#include <ctype.h>

/* The most that an IDAT chunk has after its last pixel: an empty block or two, and the Adler-32. */
enum { MAX_STREAM_TAIL = 16 };

typedef struct {
    FvInput *input;
    FvPngLayout *layout;
    FvPngMetadataChunks metadata;
    int64_t frames_due; /* as acTL states them, less those seen */
    bool animated;
    int page_count;
    uint32_t zlib_header;
} Parser;

bool fv_png_check_chunk(const FvInput *input, FvChunk chunk, FvError *error)
{
    return fv_chunk_is_intact(chunk) ||
           fv_input_damaged(input, error, "its %.4s chunk has a wrong checksum",
                            fv_chunk_type(chunk));
}

bool fv_png_check_chunks(const FvInput *input, FvBytes chunks, FvError *error)
{
    for (FvChunk chunk; fv_chunk_next(&chunks, &chunk);) {
        if (!fv_png_check_chunk(input, chunk, error))
            return false;
    }
    return true;
}

static bool has_depth(int color_type, int depth)
{
    bool whole = depth == 8 || depth == 16;
    bool packed = depth == 1 || depth == 2 || depth == 4;
    switch (color_type) {
    case 0:
        return whole || packed;
    case FV_PNG_HAS_COLOR | FV_PNG_HAS_PALETTE:
        return depth == 8 || packed;
    case FV_PNG_HAS_COLOR:
    case FV_PNG_HAS_ALPHA:
    case FV_PNG_HAS_COLOR | FV_PNG_HAS_ALPHA:
        return whole;
    default:
        return false;
    }
}

static bool read_header(FvInput *input, FvPngLayout *layout, FvChunk chunk, FvError *error)
{
    if (!fv_chunk_is(chunk, "IHDR") || chunk.size != FV_IHDR_BYTES)
        return fv_input_damaged(input, error, "it does not begin with an IHDR chunk");
    if (!fv_png_check_chunk(input, chunk, error))
        return false;
    layout->header = chunk;
    layout->depth = chunk.data[8];
    layout->color_type = chunk.data[9];
    layout->interlaced = chunk.data[12] == 1;
    if (!has_depth(layout->color_type, layout->depth))
        return fv_input_damaged(input, error, "there is no color type %d of %d bits",
                                layout->color_type, layout->depth);
    if (chunk.data[10] != 0 || chunk.data[11] != 0 || chunk.data[12] > 1)
        return fv_input_damaged(input, error,
                                "its compression, filter or interlace method is unknown");
    return true;
}

/* As libpng does, this ignores a tRNS chunk that does not fit the image. */
static bool transparency_fits(const FvPngLayout *layout, FvChunk chunk)
{
    if (layout->color_type & FV_PNG_HAS_PALETTE)
        return chunk.size > 0 &&
               chunk.size <= FV_MIN(layout->palette.size / 3, 1U << layout->depth);
    if (layout->color_type & FV_PNG_HAS_ALPHA)
        return false;
    return chunk.size == (layout->color_type & FV_PNG_HAS_COLOR ? 6 : 2);
}

static bool describe(FvInput *input, const FvPngLayout *layout, FvError *error)
{
    bool alpha = layout->color_type & FV_PNG_HAS_ALPHA || layout->transparency.data;
    int channels = (layout->color_type & FV_PNG_HAS_COLOR ? 3 : 1) + alpha;
    if (layout->depth < 8 && !(layout->color_type & FV_PNG_HAS_PALETTE))
        input->full_scale = (1 << layout->depth) - 1;
    return fv_input_describe(input, fv_be32(layout->header.data), fv_be32(layout->header.data + 4),
                             channels, layout->depth == 16 ? FV_U16 : FV_U8, error);
}

static void count_image_data(Parser *parser, FvBytes bytes)
{
    FvPngImageData *data = &parser->layout->image_data;
    for (size_t i = 0; i < bytes.size && data->size + i < FV_ZLIB_HEADER_BYTES; i++)
        parser->zlib_header = parser->zlib_header << 8 | bytes.data[i];
    data->size += bytes.size;
    data->piece_count += FV_DIV_UP(bytes.size, FV_PNG_MAX_PIECE);
}

static void add_image_data(Parser *parser, FvChunk chunk)
{
    FvBytes *all = &parser->layout->image_data.chunks;
    const uint8_t *start = chunk.data - FV_CHUNK_HEAD;
    if (!all->data)
        all->data = start;
    if (all->data + all->size != start) {
        parser->layout->is_scattered = true;
        fv_input_warn(parser->input, "The PNG file has other chunks among its IDAT chunks.");
    }
    all->size = (size_t)(chunk.data - all->data) + chunk.size + FV_CHUNK_TAIL;
    count_image_data(parser, chunk);
}

static bool check_whole(const Parser *parser, FvError *error)
{
    const FvPngLayout *layout = parser->layout;
    if (layout->image_data.size == 0)
        return fv_input_damaged(parser->input, error, "it has no IDAT chunk");
    if (!fv_is_zlib_header(parser->zlib_header))
        return fv_input_damaged(parser->input, error, "its image data is not a zlib stream");
    size_t size = layout->palette.size;
    if (layout->color_type & FV_PNG_HAS_PALETTE && (size == 0 || size % 3 != 0 || size > 3 * 256))
        return fv_input_damaged(parser->input, error, "its palette is missing or has a wrong size");
    return true;
}

FvImage fv_png_lines(const FvPngLayout *layout, int width, int height)
{
    if (fv_png_is_indexed(layout))
        return fv_shape((int)FV_DIV_UP((int64_t)width * layout->depth, 8), height, 1, FV_U8);
    int channels =
        (layout->color_type & FV_PNG_HAS_COLOR ? 3 : 1) + !!(layout->color_type & FV_PNG_HAS_ALPHA);
    return fv_shape(width, height, channels, layout->depth == 16 ? FV_U16 : FV_U8);
}

/* A frame's CRCs are checked when it is decoded. */
static void note_frame_chunk(Parser *parser, FvChunk chunk, bool early)
{
    FvInput *input = parser->input;
    bool begins_frame = parser->animated && fv_chunk_is(chunk, "fcTL");
    parser->frames_due -= begins_frame;
    parser->layout->image_is_frame |= begins_frame && early;
    parser->page_count += begins_frame && !early && parser->page_count < INT32_MAX;
    input->index.pages_end = (size_t)(chunk.data - input->file.data) + chunk.size + FV_CHUNK_TAIL;
}

static bool note_chunk(Parser *parser, FvChunk chunk, FvError *error)
{
    FvPngLayout *layout = parser->layout;
    bool early = !layout->image_data.chunks.data;
    if (fv_chunk_is(chunk, "IDAT")) {
        add_image_data(parser, chunk);
        return true;
    }
    if (fv_chunk_is(chunk, "PLTE")) {
        if (early)
            layout->palette = chunk;
        return fv_png_check_chunk(parser->input, chunk, error);
    }
    if (fv_chunk_is(chunk, "tRNS")) {
        if (early && !layout->transparency.data && transparency_fits(layout, chunk))
            layout->transparency = chunk;
        return fv_png_check_chunk(parser->input, chunk, error);
    }
    if (!islower((unsigned char)fv_chunk_type(chunk)[0])) {
        fv_input_warn(parser->input, "The PNG file has a stray critical chunk after its image.");
        return !early || fv_input_damaged(parser->input, error, "it has a stray critical chunk");
    }
    if (early && fv_chunk_is(chunk, "acTL")) {
        parser->animated = true;
        parser->input->header.timing = (FvTiming){
            .is_timed = true, .plays = (int)FV_MIN(fv_number_at(chunk, 4, 4, true), INT32_MAX)};
        parser->frames_due += (int64_t)fv_number_at(chunk, 0, 4, true);
    }
    if (fv_chunk_is(chunk, "fcTL") || fv_chunk_is(chunk, "fdAT"))
        note_frame_chunk(parser, chunk, early);
    else if (!fv_chunk_is_intact(chunk))
        fv_input_warn(parser->input,
                      "The PNG file has an ancillary chunk with a wrong CRC, which was ignored.");
    else
        fv_png_metadata_collect(&parser->metadata, chunk, early);
    return true;
}

/* `rest` begins with no whole chunk. Only the inflater can tell whether every row came before. */
static bool end_without_iend(Parser *parser, FvBytes rest, FvError *error)
{
    FvPngLayout *layout = parser->layout;
    bool lacks_data = parser->frames_due > 0 || FV_HAS_MARK(rest, 4, "fdAT");
    if (FV_HAS_MARK(rest, 4, "IDAT")) {
        size_t stated = fv_be32(rest.data);
        layout->cut_data = fv_bytes_from(rest, FV_CHUNK_HEAD);
        layout->cut_data.size = FV_MIN(layout->cut_data.size, stated);
        layout->is_scattered = true;
        count_image_data(parser, layout->cut_data);
        lacks_data |= stated - layout->cut_data.size > MAX_STREAM_TAIL;
    }
    layout->lacks_end = true;
    fv_input_warn(parser->input, "The PNG file lacks its IEND chunk. Every pixel was there.");
    return (!lacks_data && layout->image_data.size > FV_ZLIB_HEADER_BYTES) ||
           fv_input_truncated(parser->input, error);
}

static bool begins_with_type(FvBytes rest)
{
    for (size_t i = 4; i < FV_CHUNK_HEAD; i++)
        if (i >= rest.size || !isalpha(rest.data[i]))
            return false;
    return true;
}

static bool parse_chunks(Parser *parser, FvBytes *rest, FvError *error)
{
    FvPngLayout *layout = parser->layout;
    FvPageIndex known = parser->input->index;
    for (FvChunk chunk;;) {
        bool is_late = layout->image_data.chunks.data;
        if ((is_late && !begins_with_type(*rest)) || !fv_chunk_next(rest, &chunk))
            return end_without_iend(parser, *rest, error);
        if (fv_chunk_is(chunk, "IEND"))
            return true;
        if (known.page_count > 1 && is_late && fv_chunk_is(chunk, "fcTL")) {
            *rest = fv_bytes_from(parser->input->file, known.pages_end);
            parser->page_count = known.page_count;
            parser->frames_due = 0;
            parser->input->index = known;
        } else if (!note_chunk(parser, chunk, error)) {
            return false;
        }
    }
}

bool fv_png_parse(FvInput *input, FvPngLayout *layout, FvError *error)
{
    if (input->file.size < FV_PNG_SIGNATURE_BYTES)
        return fv_input_truncated(input, error);
    if (!FV_HAS_MARK(input->file, 0, FV_PNG_SIGNATURE))
        return fv_input_damaged(input, error,
                                "its signature is altered, as by a transfer as text (with curl, "
                                "use --data-binary)");
    FvBytes rest = fv_bytes_from(input->file, FV_PNG_SIGNATURE_BYTES);
    *layout = (FvPngLayout){.chunks = rest};
    FvChunk chunk;
    if (!fv_chunk_next(&rest, &chunk))
        return fv_input_truncated(input, error);
    /* Described twice: a size past the limit is the cause to name, whatever follows the header. */
    if (!read_header(input, layout, chunk, error) || !describe(input, layout, error))
        return false;

    Parser parser = {.input = input, .layout = layout, .page_count = 1};
    if (!parse_chunks(&parser, &rest, error))
        return false;
    input->index.page_count = parser.page_count;
    layout->chunks.size -= rest.size;
    if (!check_whole(&parser, error) || !describe(input, layout, error))
        return false;
    layout->lines = fv_png_lines(layout, input->stored.width, input->stored.height);
    fv_png_metadata_read(&parser.metadata, input);
    return true;
}
