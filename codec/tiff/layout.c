#include "codec/tiff/layout.h"

#include "codec/bytes.h"

#include <stdlib.h>
#include <tiff.h>

#define MAX_OVERHANG_BYTES (64 * FV_MIB)

enum { MAX_SEGMENTS = 1 << 20, MAX_PAGES = 1 << 14, MAX_ENTRIES = 128, UNUSABLE = -1 };

static bool holds_integers(FvIfdEntry entry)
{
    return entry.type == TIFF_SHORT || entry.type == TIFF_LONG || entry.type == TIFF_LONG8;
}

static int64_t integer_at(FvIfdEntry entry, int index)
{
    double value = holds_integers(entry) ? fv_ifd_number(entry, index, UNUSABLE) : UNUSABLE;
    return value < 0x1p53 ? (int64_t)value : UNUSABLE;
}

static int64_t integer_tag(FvIfd directory, int tag, int64_t otherwise)
{
    FvIfdEntry entry = fv_ifd_find(directory, tag);
    return entry.tag ? integer_at(entry, 0) : otherwise;
}

static bool read_numbers(FvTiffLayout *layout, FvIfd directory)
{
    int64_t bits = integer_tag(directory, TIFFTAG_BITSPERSAMPLE, 1);
    int64_t kind = integer_tag(directory, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (bits % 8 != 0 || bits > 64 || kind < SAMPLEFORMAT_UINT || kind > SAMPLEFORMAT_IEEEFP)
        return false;
    FvNumberFormat *format = &layout->format;
    format->kind = kind == SAMPLEFORMAT_UINT  ? FV_UNSIGNED
                   : kind == SAMPLEFORMAT_INT ? FV_SIGNED
                                              : FV_FLOAT;
    format->bytes = layout->coding.sample_bytes = (int)bits / 8;
    layout->coding.big_endian = directory.big_endian;
    return fv_numbers_are_known(*format) &&
           fv_numbers_type(*format, layout->page.type == FV_I32) == layout->page.type;
}

static bool read_compression(FvTiffLayout *layout, FvIfd directory)
{
    FvTiffCoding *coding = &layout->coding;
    int64_t compression = integer_tag(directory, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    int64_t predictor = integer_tag(directory, TIFFTAG_PREDICTOR, PREDICTOR_NONE);
    if (compression == COMPRESSION_LZW)
        coding->compression = FV_TIFF_LZW;
    else if (compression == COMPRESSION_ADOBE_DEFLATE || compression == COMPRESSION_DEFLATE)
        coding->compression = FV_TIFF_DEFLATE;
    else if (compression == COMPRESSION_NONE)
        predictor = PREDICTOR_NONE;
    else
        return false;
    int last = layout->format.kind == FV_FLOAT ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL;
    if (predictor < PREDICTOR_NONE || predictor > last)
        return false;
    coding->predictor = (FvTiffPredictor)predictor;
    return integer_tag(directory, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) == FILLORDER_MSB2LSB;
}

static int side_tag(FvIfd directory, int tag, int otherwise)
{
    int64_t side = integer_tag(directory, tag, otherwise);
    return side > 0 && side <= FV_MAX_SIDE ? (int)side : 0;
}

static bool read_grid(FvTiffLayout *layout, FvIfd directory, FvTiffTables *tables)
{
    FvImage page = layout->page;
    FvTiffCoding *coding = &layout->coding;
    bool is_tiled = fv_ifd_find(directory, TIFFTAG_TILEWIDTH).tag;
    bool is_planar = integer_tag(directory, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    int64_t rows = integer_tag(directory, TIFFTAG_ROWSPERSTRIP, page.height);
    coding->width = side_tag(directory, TIFFTAG_TILEWIDTH, page.width);
    coding->height =
        is_tiled ? side_tag(directory, TIFFTAG_TILELENGTH, 0) : (int)FV_MIN(rows, page.height);
    if (coding->width < 1 || coding->height < 1)
        return false;
    coding->channels = is_planar ? 1 : page.channels;
    layout->planes = is_planar ? page.channels : 1;
    layout->across = FV_DIV_UP(page.width, coding->width);
    layout->down = FV_DIV_UP(page.height, coding->height);
    tables->offsets = fv_ifd_find(directory, is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    tables->sizes =
        fv_ifd_find(directory, is_tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
    return true;
}

static bool read_page(FvTiffLayout *layout, FvIfd directory, FvType type, FvTiffTables *tables)
{
    if (directory.entry_count > MAX_ENTRIES)
        return false;
    FvImage page = layout->page = fv_shape(side_tag(directory, TIFFTAG_IMAGEWIDTH, 0),
                                           side_tag(directory, TIFFTAG_IMAGELENGTH, 0),
                                           side_tag(directory, TIFFTAG_SAMPLESPERPIXEL, 1), type);
    return page.width && page.height && page.channels && page.channels <= FV_MAX_CHANNELS &&
           side_tag(directory, TIFFTAG_IMAGEDEPTH, 1) == 1 && read_numbers(layout, directory) &&
           read_compression(layout, directory) && read_grid(layout, directory, tables);
}

static bool are_alike(const FvTiffLayout *a, const FvTiffLayout *b)
{
    FvTiffCoding p = a->coding, q = b->coding;
    return a->page.width == b->page.width && a->page.height == b->page.height &&
           a->planes == b->planes && a->format.kind == b->format.kind &&
           p.compression == q.compression && p.predictor == q.predictor && p.width == q.width &&
           p.height == q.height && p.channels == q.channels && p.sample_bytes == q.sample_bytes;
}

static bool count_segments(FvTiffLayout *layout, FvImage stored)
{
    size_t samples = fv_sample_count(stored), page_samples = fv_sample_count(layout->page);
    size_t pages = samples / page_samples;
    double count = (double)pages * layout->planes * layout->across * layout->down;
    double covered = count * layout->coding.height * (double)fv_tiff_row_bytes(layout->coding);
    if (samples % page_samples || pages > MAX_PAGES || pages * layout->page.height > FV_MAX_SIDE ||
        count > MAX_SEGMENTS || covered > 4.0 * (double)fv_image_bytes(stored) + MAX_OVERHANG_BYTES)
        return false;
    layout->page_count = (int)pages;
    layout->count = (int)count;
    return true;
}

static bool read_tables(FvTiffLayout *layout, FvIfd directory)
{
    layout->tables = malloc((size_t)layout->page_count * sizeof *layout->tables);
    for (int i = 0; layout->tables && i < layout->page_count; i++) {
        FvTiffLayout own = {0};
        if (!read_page(&own, directory, layout->page.type, &layout->tables[i]) ||
            !are_alike(&own, layout))
            return false;
        directory = fv_ifd_next(directory);
    }
    return layout->tables != NULL;
}

FvTiffSegment fv_tiff_segment(const FvTiffLayout *layout, int index)
{
    int page = index / (layout->count / layout->page_count);
    index %= layout->count / layout->page_count;
    int left = index % layout->across * layout->coding.width;
    int top = index / layout->across % layout->down * layout->coding.height;
    return (FvTiffSegment){.start = (size_t)integer_at(layout->tables[page].offsets, index),
                           .size = (size_t)integer_at(layout->tables[page].sizes, index),
                           .left = left,
                           .top = page * layout->page.height + top,
                           .channel = index / layout->across / layout->down,
                           .columns = FV_MIN(layout->coding.width, layout->page.width - left),
                           .rows = FV_MIN(layout->coding.height, layout->page.height - top)};
}

FvImage fv_tiff_pages(const FvTiffLayout *layout, void *data)
{
    FvImage page = layout->page;
    return fv_interleaved(fv_resized(page, page.width, page.height * layout->page_count), data);
}

/* Segments that share their bytes could make a small file long work. */
static bool check_segments(const FvTiffLayout *layout)
{
    FvTiffCoding coding = layout->coding;
    size_t total = 0;
    for (int i = 0; i < layout->count; i++) {
        FvTiffSegment segment = fv_tiff_segment(layout, i);
        FvBytes rest = fv_bytes_from(layout->file, segment.start);
        size_t least = coding.compression == FV_TIFF_STORED
                           ? fv_tiff_row_bytes(coding) * (size_t)segment.rows
                           : 2;
        total += segment.size;
        if (segment.size < least || segment.size > rest.size || total > layout->file.size ||
            (coding.compression == FV_TIFF_DEFLATE &&
             !fv_is_zlib_header((uint32_t)fv_number_at(rest, 0, 2, true))))
            return false;
    }
    return true;
}

bool fv_tiff_find_layout(FvTiffLayout *layout, FvIfd directory, FvImage stored)
{
    *layout = (FvTiffLayout){.file = directory.file};
    return read_page(layout, directory, stored.type, &(FvTiffTables){0}) &&
           count_segments(layout, stored) && read_tables(layout, directory) &&
           check_segments(layout);
}

void fv_tiff_close_layout(FvTiffLayout *layout)
{
    free(layout->tables);
}
