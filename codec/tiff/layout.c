#include "codec/tiff/layout.h"

#include "codec/bytes.h"

#include <tiff.h>

#define MAX_OVERHANG_BYTES (64 * FV_MIB)

enum { MAX_SEGMENTS = 1 << 20, UNUSABLE = -1 };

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
    bool are_labels = format->kind == FV_SIGNED && bits == 32 && layout->page.type == FV_I32;
    return fv_numbers_are_known(*format) &&
           (are_labels || fv_numbers_type(*format) == layout->page.type);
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

static bool read_grid(FvTiffLayout *layout, FvIfd directory)
{
    FvImage page = layout->page;
    bool is_tiled = fv_ifd_find(directory, TIFFTAG_TILEWIDTH).tag;
    int64_t planes = integer_tag(directory, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE
                         ? page.channels
                         : 1;
    int64_t rows = integer_tag(directory, TIFFTAG_ROWSPERSTRIP, page.height);
    int64_t width = integer_tag(directory, TIFFTAG_TILEWIDTH, page.width);
    int64_t height =
        is_tiled ? integer_tag(directory, TIFFTAG_TILELENGTH, 0) : FV_MIN(rows, page.height);
    if (integer_tag(directory, TIFFTAG_IMAGEWIDTH, 0) != page.width ||
        integer_tag(directory, TIFFTAG_IMAGELENGTH, 0) != page.height ||
        integer_tag(directory, TIFFTAG_SAMPLESPERPIXEL, 1) != page.channels ||
        integer_tag(directory, TIFFTAG_IMAGEDEPTH, 1) != 1 || width < 1 || width > FV_MAX_SIDE ||
        height < 1 || height > FV_MAX_SIDE)
        return false;
    layout->coding.width = (int)width;
    layout->coding.height = (int)height;
    layout->coding.channels = page.channels / (int)planes;
    layout->across = (int)FV_DIV_UP(page.width, width);
    layout->down = (int)FV_DIV_UP(page.height, height);
    layout->offsets = fv_ifd_find(directory, is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS);
    layout->sizes =
        fv_ifd_find(directory, is_tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
    int64_t count = planes * layout->across * layout->down;
    layout->count = (int)FV_MIN(count, MAX_SEGMENTS);
    double covered = (double)count * (double)height * (double)fv_tiff_row_bytes(layout->coding);
    return count <= MAX_SEGMENTS &&
           covered <= 4.0 * (double)fv_image_bytes(page) + MAX_OVERHANG_BYTES;
}

FvTiffSegment fv_tiff_segment(const FvTiffLayout *layout, int index)
{
    int left = index % layout->across * layout->coding.width;
    int top = index / layout->across % layout->down * layout->coding.height;
    return (FvTiffSegment){.start = (size_t)integer_at(layout->offsets, index),
                           .size = (size_t)integer_at(layout->sizes, index),
                           .left = left,
                           .top = top,
                           .channel = index / layout->across / layout->down,
                           .columns = FV_MIN(layout->coding.width, layout->page.width - left),
                           .rows = FV_MIN(layout->coding.height, layout->page.height - top)};
}

static bool has_zlib_header(FvBytes bytes)
{
    enum { FIXED_BITS = 0x8F20, DEFLATE = 0x0800 }; /* a window within 32 KiB, and no dictionary */
    uint32_t header = (uint32_t)fv_number_at(bytes, 0, 2, true);
    return (header & FIXED_BITS) == DEFLATE && header % 31 == 0;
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
            (coding.compression == FV_TIFF_DEFLATE && !has_zlib_header(rest)))
            return false;
    }
    return true;
}

bool fv_tiff_find_layout(FvTiffLayout *layout, FvIfd directory, FvImage page)
{
    *layout = (FvTiffLayout){.file = directory.file, .page = page};
    return read_numbers(layout, directory) && read_compression(layout, directory) &&
           read_grid(layout, directory) && check_segments(layout);
}
