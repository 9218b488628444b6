#include "codec/png/layout.h"

#include "codec/bytes.h"
#include "codec/png/metadata.h"
#include "codec/png/palette.h"

#include <ctype.h>

typedef struct {
    FvSource *source;
    FvPngLayout *layout;
    FvPngNotes notes;
    bool animated;
    uint32_t zlib_header;
} Survey;

bool fv_png_check_chunk(const FvSource *source, FvChunk chunk, FvError *error)
{
    return fv_chunk_is_intact(chunk) ||
           fv_source_damaged(source, error, "its %.4s chunk has a wrong checksum",
                             fv_chunk_type(chunk));
}

bool fv_png_check_chunks(const FvSource *source, FvBytes chunks, FvError *error)
{
    for (FvChunk chunk; fv_chunk_next(&chunks, &chunk);) {
        if (!fv_png_check_chunk(source, chunk, error))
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

static bool read_header(FvSource *source, FvPngLayout *layout, FvChunk chunk, FvError *error)
{
    if (!fv_chunk_is(chunk, "IHDR") || chunk.size != FV_IHDR_BYTES)
        return fv_source_damaged(source, error, "it does not begin with an IHDR chunk");
    if (!fv_png_check_chunk(source, chunk, error))
        return false;
    layout->header = chunk;
    layout->depth = chunk.data[8];
    layout->color_type = chunk.data[9];
    layout->interlaced = chunk.data[12] == 1;
    if (!has_depth(layout->color_type, layout->depth))
        return fv_source_damaged(source, error, "there is no color type %d of %d bits",
                                 layout->color_type, layout->depth);
    if (chunk.data[10] != 0 || chunk.data[11] != 0 || chunk.data[12] > 1)
        return fv_source_damaged(source, error,
                                 "its compression, filter or interlace method is unknown");
    return true;
}

/* As libpng does, this ignores a tRNS chunk that does not fit the picture. */
static bool transparency_fits(const FvPngLayout *layout, FvChunk chunk)
{
    if (layout->color_type & FV_PNG_HAS_PALETTE)
        return chunk.size > 0 &&
               chunk.size <= FV_MIN(layout->palette.size / 3, 1U << layout->depth);
    if (layout->color_type & FV_PNG_HAS_ALPHA)
        return false;
    return chunk.size == (layout->color_type & FV_PNG_HAS_COLOR ? 6 : 2);
}

static bool describe(FvSource *source, const FvPngLayout *layout, FvError *error)
{
    bool alpha = layout->color_type & FV_PNG_HAS_ALPHA || layout->transparency.data;
    int channels = (layout->color_type & FV_PNG_HAS_COLOR ? 3 : 1) + alpha;
    return fv_source_describe(source, fv_be32(layout->header.data),
                              fv_be32(layout->header.data + 4), channels,
                              layout->depth == 16 ? FV_U16 : FV_U8, error);
}

static bool add_image_data(Survey *survey, FvChunk chunk, FvError *error)
{
    FvPngImageData *data = &survey->layout->image_data;
    FvBytes *all = &data->chunks;
    const uint8_t *start = chunk.data - FV_CHUNK_HEAD;
    if (!all->data)
        all->data = start;
    if (all->data + all->size != start)
        return fv_source_damaged(survey->source, error, "its IDAT chunks do not follow each other");
    all->size += FV_CHUNK_HEAD + chunk.size + FV_CHUNK_TAIL;
    for (size_t i = 0; i < chunk.size && data->size + i < FV_ZLIB_HEADER_BYTES; i++)
        survey->zlib_header = survey->zlib_header << 8 | chunk.data[i];
    data->size += chunk.size;
    data->piece_count += FV_DIV_UP(chunk.size, FV_PNG_MAX_PIECE);
    return true;
}

static bool is_zlib_header(uint32_t header)
{
    bool deflate = (header >> 8 & 15) == 8 && header >> 12 <= 7;
    bool dictionary = header & 0x20;
    return deflate && !dictionary && header % 31 == 0;
}

static bool check_whole(const Survey *survey, FvError *error)
{
    const FvPngLayout *layout = survey->layout;
    if (!layout->image_data.chunks.data)
        return fv_source_damaged(survey->source, error, "it has no IDAT chunk");
    if (!is_zlib_header(survey->zlib_header))
        return fv_source_damaged(survey->source, error, "its image data is not a zlib stream");
    size_t size = layout->palette.size;
    if (layout->color_type & FV_PNG_HAS_PALETTE && (size == 0 || size % 3 != 0 || size > 3 * 256))
        return fv_source_damaged(survey->source, error,
                                 "its palette is missing or has a wrong size");
    return true;
}

static FvImage lines_of(const FvPngLayout *layout, FvImage pixels)
{
    int index_bytes = (int)FV_DIV_UP((int64_t)pixels.width * layout->depth, 8);
    return fv_png_is_indexed(layout) ? fv_shape(index_bytes, pixels.height, 1, FV_U8) : pixels;
}

static bool note_chunk(Survey *survey, FvChunk chunk, FvError *error)
{
    FvPngLayout *layout = survey->layout;
    bool early = !layout->image_data.chunks.data;
    if (fv_chunk_is(chunk, "IDAT"))
        return add_image_data(survey, chunk, error);
    if (fv_chunk_is(chunk, "PLTE")) {
        if (early)
            layout->palette = chunk;
        return fv_png_check_chunk(survey->source, chunk, error);
    }
    if (fv_chunk_is(chunk, "tRNS")) {
        if (early && !layout->transparency.data && transparency_fits(layout, chunk))
            layout->transparency = chunk;
        return fv_png_check_chunk(survey->source, chunk, error);
    }
    if (!islower((unsigned char)fv_chunk_type(chunk)[0]))
        return fv_source_damaged(survey->source, error, "it has a stray critical chunk");
    survey->animated |= early && fv_chunk_is(chunk, "acTL");
    if (survey->animated && !early && fv_chunk_is(chunk, "fcTL") && layout->page_count < INT32_MAX)
        layout->page_count++;
    fv_png_notes_add(&survey->notes, chunk);
    return true;
}

bool fv_png_survey(FvSource *source, FvPngLayout *layout, FvError *error)
{
    if (source->file.size < FV_PNG_SIGNATURE_BYTES)
        return fv_source_truncated(source, error);
    if (!FV_HAS_MARK(source->file, 0, FV_PNG_SIGNATURE))
        return fv_source_damaged(source, error,
                                 "its signature is altered, as by a transfer as text (with curl, "
                                 "use --data-binary)");
    FvBytes rest = fv_bytes_from(source->file, FV_PNG_SIGNATURE_BYTES);
    *layout = (FvPngLayout){.chunks = rest, .page_count = 1};
    FvChunk chunk;
    if (!fv_chunk_next(&rest, &chunk))
        return fv_source_truncated(source, error);
    /* Described twice: a size past the limit is the cause to name, whatever follows the header. */
    if (!read_header(source, layout, chunk, error) || !describe(source, layout, error))
        return false;

    Survey survey = {.source = source, .layout = layout};
    for (;;) {
        if (!fv_chunk_next(&rest, &chunk))
            return fv_source_truncated(source, error);
        if (fv_chunk_is(chunk, "IEND"))
            break;
        if (!note_chunk(&survey, chunk, error))
            return false;
    }
    layout->chunks.size -= rest.size;
    if (!check_whole(&survey, error) || !describe(source, layout, error))
        return false;
    layout->lines = lines_of(layout, source->stored);
    fv_png_notes_read(&survey.notes, source);
    return true;
}
