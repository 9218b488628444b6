#include "codec/tiff/samples.h"

#include "codec/bytes.h"
#include "codec/tiff/segments.h"

/* A tile, or a strip, which is a tile as wide as the page. */
typedef struct {
    uint32_t width, height;
    int channels;
    size_t row_bytes;
} Tile;

static Tile tile_of(const FvTiffPage *page, FvImage samples)
{
    Tile tile = {(uint32_t)samples.width, 1, page->is_planar ? 1 : samples.channels, 0};
    if (TIFFIsTiled(page->tiff)) {
        TIFFGetField(page->tiff, TIFFTAG_TILEWIDTH, &tile.width);
        TIFFGetField(page->tiff, TIFFTAG_TILELENGTH, &tile.height);
    } else {
        TIFFGetFieldDefaulted(page->tiff, TIFFTAG_ROWSPERSTRIP, &tile.height);
    }
    tile.width = FV_CLAMP(tile.width, 1, FV_MAX_SIDE);
    tile.height = FV_CLAMP(tile.height, 1, (uint32_t)samples.height);
    tile.row_bytes = FV_DIV_UP((size_t)tile.width * (size_t)(tile.channels * page->bits), 8);
    return tile;
}

static bool decodes_in_place(const FvTiffPage *page, FvImage samples)
{
    return !TIFFIsTiled(page->tiff) && (!page->is_planar || samples.channels == 1) &&
           page->bits % 8 == 0 && fv_numbers_are_native(page->format, samples.type);
}

size_t fv_tiff_samples_offset(const FvTiffPage *page, FvImage samples)
{
    uint16_t compression = 0, order = 0;
    TIFFGetFieldDefaulted(page->tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetFieldDefaulted(page->tiff, TIFFTAG_FILLORDER, &order);
    if (compression != COMPRESSION_NONE || order != FILLORDER_MSB2LSB ||
        !decodes_in_place(page, samples) || (page->bits > 8 && TIFFIsByteSwapped(page->tiff)))
        return 0;
    Tile strip = tile_of(page, samples);
    size_t size = fv_image_bytes(samples), strip_bytes = strip.row_bytes * strip.height;
    uint64_t start = TIFFGetStrileOffset(page->tiff, 0);
    for (size_t i = 0, at = 0; at < size; i++, at += strip_bytes)
        if (TIFFGetStrileOffset(page->tiff, i) != start + at ||
            TIFFGetStrileByteCount(page->tiff, i) < FV_MIN(strip_bytes, size - at))
            return 0;
    return fv_bytes_from(page->file.input, start).size >= size ? start : 0;
}

static size_t row_scratch(FvImage samples)
{
    return FV_ROUND_UP((size_t)samples.width * fv_type_size(samples.type), 16);
}

size_t fv_tiff_samples_scratch(const FvTiffPage *page, FvImage samples)
{
    Tile tile = tile_of(page, samples);
    size_t rows = FV_MIN(tile.row_bytes, FV_GIB * 16) * tile.height;
    return decodes_in_place(page, samples) ? 0 : row_scratch(samples) + rows;
}

static void convert(const FvTiffPage *page, void *dst, FvType type, const uint8_t *src,
                    size_t count)
{
    if (page->bits % 8 == 0) {
        fv_numbers_convert(dst, type, src, page->format, count, page->rounding);
        return;
    }
    uint32_t maximum = (1U << page->bits) - 1;
    for (size_t i = 0; i < count; i++) {
        uint32_t value = fv_packed_at(src, i, page->bits);
        fv_put_level(dst, type, i, value, page->are_indices ? UINT8_MAX : maximum);
    }
}

static void store_row(const FvTiffPage *page, FvImage row, const uint8_t *src, uint8_t *scratch)
{
    if (row.x_stride == row.channels) {
        convert(page, row.data, row.type, src, fv_sample_count(row));
        return;
    }
    convert(page, scratch, row.type, src, (size_t)row.width);
    fv_tiff_spread(row, scratch);
}

/* Of a tile that overhangs the page, `area` is the part within. */
static bool read_tile(const FvTiffPage *page, Tile tile, uint32_t index, FvImage area,
                      uint8_t *scratch)
{
    uint8_t *bytes = scratch ? scratch + row_scratch(area) : area.data;
    tmsize_t size = (tmsize_t)(tile.row_bytes * (size_t)area.height);
    tmsize_t got = TIFFIsTiled(page->tiff) ? TIFFReadEncodedTile(page->tiff, index, bytes, size)
                                           : TIFFReadEncodedStrip(page->tiff, index, bytes, size);
    if (got != size || page->file.complaint[0])
        return false;
    for (int y = 0; scratch && y < area.height; y++)
        store_row(page, fv_window(area, 0, y, area.width, 1), bytes + y * tile.row_bytes, scratch);
    return true;
}

static bool read_plane(const FvTiffPage *page, FvImage samples, int plane, uint8_t *scratch,
                       const FvCancelToken *cancel, FvError *error)
{
    Tile tile = tile_of(page, samples);
    FvImage channels = fv_channels(samples, plane, tile.channels);
    for (int top = 0; top < samples.height; top += (int)tile.height) {
        for (int left = 0; left < samples.width; left += (int)tile.width) {
            uint32_t index = TIFFIsTiled(page->tiff)
                                 ? TIFFComputeTile(page->tiff, left, top, 0, (uint16_t)plane)
                                 : TIFFComputeStrip(page->tiff, top, (uint16_t)plane);
            FvImage area =
                fv_window(channels, left, top, FV_MIN((int)tile.width, samples.width - left),
                          FV_MIN((int)tile.height, samples.height - top));
            if (!fv_cancel_check(cancel, error) || !read_tile(page, tile, index, area, scratch))
                return false;
        }
    }
    return true;
}

bool fv_tiff_read_samples(const FvTiffPage *page, FvImage samples, FvPool *pool,
                          const FvCancelToken *cancel, FvError *error)
{
    size_t scratch_bytes = fv_tiff_samples_scratch(page, samples);
    uint8_t *scratch = scratch_bytes ? fv_take_memory(pool, scratch_bytes, error) : NULL;
    bool done = !fv_failed(error);
    for (int plane = 0; done && plane < (page->is_planar ? samples.channels : 1); plane++)
        done = read_plane(page, samples, plane, scratch, cancel, error);
    fv_pool_free(pool, scratch);
    return done;
}
