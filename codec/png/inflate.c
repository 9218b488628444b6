#include "codec/png/inflate.h"

#include "codec/bytes.h"
#include "codec/png/filters.h"
#include "codec/png/split.h"
#include "core/parallel.h"

#include <isa-l/igzip_lib.h>
#include <stdatomic.h>

enum {
    BATCH_BYTES = 512 << 10, /* of scanlines between checks for a cancel; fits the cache */
    MAX_SURPLUS = 16 << 20,  /* some writers leave bytes after the last row */
};

typedef struct {
    FvInput *input;
    const FvPngLayout *layout;
    FvBytes chunks, cut_data; /* what is not yet begun */
    bool ran_out;
    struct inflate_state isal;
    uint8_t batch[];
} Inflater;

static atomic_int serial_inflaters; /* at work now, each on a core that counts as idle */

/* False after a wrong CRC, and with no error where no data is left. */
static bool next_chunk(Inflater *inflater, FvError *error)
{
    FvBytes data = inflater->cut_data;
    bool found = false;
    for (FvChunk chunk; !found && fv_chunk_next(&inflater->chunks, &chunk);) {
        bool is_numbered = fv_chunk_is(chunk, "fdAT");
        found = is_numbered || fv_chunk_is(chunk, "IDAT");
        if (found && !fv_png_check_chunk(inflater->input, chunk, error))
            return false;
        if (found)
            data = fv_bytes_from(chunk, is_numbered ? FV_APNG_SEQUENCE_BYTES : 0);
    }
    if (!found)
        inflater->cut_data = (FvBytes){0};
    inflater->isal.next_in = (uint8_t *)data.data;
    inflater->isal.avail_in = (uint32_t)data.size;
    inflater->ran_out = !found && data.size == 0;
    return !inflater->ran_out;
}

/* For a failure, whose own error comes first. */
static bool ends_too_soon(const Inflater *inflater, FvError *error)
{
    return inflater->layout->lacks_end
               ? fv_input_truncated(inflater->input, error)
               : fv_input_damaged(inflater->input, error, "its image data ends too soon");
}

/* A still image's was checked with the layout, and a frame's is left to the Adler-32. */
static bool skip_header(Inflater *inflater, FvError *error)
{
    struct inflate_state *isal = &inflater->isal;
    for (int i = 0; i < FV_ZLIB_HEADER_BYTES; i++) {
        while (isal->avail_in == 0) {
            if (!next_chunk(inflater, error))
                return ends_too_soon(inflater, error);
        }
        isal->next_in++;
        isal->avail_in--;
    }
    return true;
}

static bool is_finished(const Inflater *inflater)
{
    return inflater->isal.block_state == ISAL_BLOCK_FINISH;
}

/* Goes on until the output is full, the stream has ended, or the data has run out. */
static bool run(Inflater *inflater, uint8_t *to, size_t size, FvError *error)
{
    struct inflate_state *isal = &inflater->isal;
    isal->next_out = to;
    isal->avail_out = (uint32_t)size;
    while (!is_finished(inflater)) {
        int result = isal_inflate(isal);
        if (result == ISAL_INCORRECT_CHECKSUM)
            return fv_input_damaged(inflater->input, error, "its image data has a wrong checksum");
        if (result != ISAL_DECOMP_OK)
            return fv_input_damaged(inflater->input, error, "its image data does not inflate");
        if (isal->avail_out == 0)
            break;
        if (isal->avail_in == 0 && !is_finished(inflater) && !next_chunk(inflater, error))
            return inflater->ran_out;
    }
    return true;
}

static bool check_filters(FvInput *input, const uint8_t *scanlines, size_t pitch, int row_count,
                          FvError *error)
{
    for (int y = 0; y < row_count; y++, scanlines += pitch) {
        if (*scanlines >= FV_PNG_FILTERS)
            return fv_input_damaged(input, error, "a row has the unknown filter %d", *scanlines);
    }
    return true;
}

static bool inflate_rows(Inflater *inflater, uint8_t *scanlines, size_t pitch, int row_count,
                         FvError *error)
{
    size_t size = pitch * (size_t)row_count;
    for (size_t done = 0; done < size; done += FV_GIB) {
        if (!run(inflater, scanlines + done, FV_MIN(size - done, FV_GIB), error))
            return false;
        if (inflater->ran_out)
            return ends_too_soon(inflater, error);
        if (inflater->isal.avail_out > 0)
            return fv_input_damaged(inflater->input, error, "its image data has too few rows");
    }
    return check_filters(inflater->input, scanlines, pitch, row_count, error);
}

/* After the last row: checks the stream's end and its Adler-32. */
static bool finish(Inflater *inflater, FvError *error)
{
    uint8_t surplus[4096];
    for (size_t seen = 0; !is_finished(inflater) && !inflater->ran_out; seen += sizeof surplus) {
        if (seen > MAX_SURPLUS)
            return fv_input_damaged(inflater->input, error, "its image data has too many rows");
        if (!run(inflater, surplus, sizeof surplus, error))
            return false;
        if (inflater->isal.avail_out < sizeof surplus)
            fv_input_warn(inflater->input, "The PNG file has image data after its last row.");
    }
    if (inflater->ran_out)
        fv_input_warn(inflater->input, "The PNG file's image data lacks its Adler-32 checksum.");
    while (next_chunk(inflater, error))
        continue;
    return inflater->ran_out;
}

static int rows_in_batch(FvImage lines)
{
    return (int)FV_MIN(FV_DIV_UP(BATCH_BYTES, fv_png_row_bytes(lines) + 1), (size_t)lines.height);
}

/* Into `scanlines`, or else unfiltered into `lines`. */
static bool inflate_pass(Inflater *inflater, FvImage lines, uint8_t *scanlines,
                         const FvCancelToken *cancel, FvError *error)
{
    size_t pitch = fv_png_row_bytes(lines) + 1;
    for (int y = 0; y < lines.height; y += rows_in_batch(lines)) {
        int rows = FV_MIN(rows_in_batch(lines), lines.height - y);
        uint8_t *batch = scanlines ? scanlines + (size_t)y * pitch : inflater->batch;
        if (!fv_cancel_check(cancel, error) || !inflate_rows(inflater, batch, pitch, rows, error))
            return false;
        if (!scanlines)
            fv_png_unfilter(lines, y, rows, batch);
    }
    return true;
}

/* It holds a batch of any pass or frame, which is no larger than the image. */
size_t fv_inflate_scanlines_scratch(const FvPngLayout *layout)
{
    return sizeof(Inflater) + FV_MIN(BATCH_BYTES + fv_png_row_bytes(layout->lines) + 1,
                                     fv_png_scanline_bytes(layout->lines));
}

static bool inflate_serially(FvInput *input, const FvPngLayout *layout, const FvImage *passes,
                             int pass_count, uint8_t *scanlines, const FvCancelToken *cancel,
                             FvError *error)
{
    FvPool *pool = input->device->host_pool;
    Inflater *inflater = fv_take_memory(pool, fv_inflate_scanlines_scratch(layout), error);
    if (!inflater)
        return false;
    inflater->input = input;
    inflater->layout = layout;
    inflater->chunks = layout->image_data.chunks;
    inflater->cut_data = layout->cut_data;
    inflater->ran_out = false;
    isal_inflate_init(&inflater->isal);
    inflater->isal.crc_flag = ISAL_ZLIB_NO_HDR_VER;
    serial_inflaters++;
    bool ok = skip_header(inflater, error);
    for (int i = 0; ok && i < pass_count; i++)
        ok = inflate_pass(inflater, passes[i], scanlines, cancel, error);
    ok = ok && finish(inflater, error);
    serial_inflaters--;
    fv_pool_free(pool, inflater);
    return ok;
}

bool fv_inflate_scanlines(FvInput *input, const FvPngLayout *layout, uint8_t *scanlines,
                          const FvCancelToken *cancel, FvError *error)
{
    return inflate_serially(input, layout, &layout->lines, 1, scanlines, cancel, error);
}

static int slices_for(const FvPngLayout *layout, int cores)
{
    if (layout->interlaced || layout->is_scattered)
        return 0;
    return fv_split_count(&layout->image_data, fv_png_scanline_bytes(layout->lines), cores);
}

size_t fv_inflate_lines_scratch(const FvPngLayout *layout)
{
    size_t size = fv_png_scanline_bytes(layout->lines);
    int slices = slices_for(layout, fv_parallel_width());
    return slices > 0 ? size + fv_split_scratch(&layout->image_data, size, slices)
                      : fv_inflate_scanlines_scratch(layout);
}

static bool inflate_in_slices(FvInput *input, const FvPngLayout *layout, FvImage lines, int slices)
{
    FvPool *pool = input->device->host_pool;
    size_t size = fv_png_scanline_bytes(lines);
    uint8_t *scanlines = fv_pool_alloc(pool, size);
    bool ok =
        scanlines && fv_split_inflate(pool, scanlines, size, &layout->image_data, slices) &&
        check_filters(input, scanlines, fv_png_row_bytes(lines) + 1, lines.height, &(FvError){0});
    if (ok)
        fv_png_unfilter_in_tiles(lines, scanlines, slices);
    fv_pool_free(pool, scanlines);
    return ok;
}

/* Slices cost more in all, so they are only for cores that have nothing else to do. */
bool fv_inflate_lines(FvInput *input, const FvPngLayout *layout, const FvImage *passes,
                      int pass_count, const FvCancelToken *cancel, FvError *error)
{
    int slices = slices_for(layout, fv_parallel_idle() - serial_inflaters);
    return (slices > 0 && inflate_in_slices(input, layout, passes[0], slices)) ||
           inflate_serially(input, layout, passes, pass_count, NULL, cancel, error);
}
