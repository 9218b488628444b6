/* Writes PNG. The back end filters and deflates where it can, straight into the file, and leaves
 * only the container and its CRC to the host. */
#include "codec/writer.h"
#include "codec/bilevel.h"
#include "codec/bytes.h"

#include "codec/png/bands.h"
#include "codec/png/filters.h"
#include "codec/png/metadata.h"
#include "codec/png/reduce.h"
#include "codec/png/small.h"
#include "core/parallel.h"

#include <string.h>

enum {
    FILTER_TASK_BYTES = 256 << 10,
    MIN_DEVICE_ROW = 64, /* bytes; the back end spends a block of threads on each row */
};

static const uint8_t zlib_header[] = {0x78, 0x01};
static const uint8_t last_block[] = {0x03, 0x00}; /* empty, in the fixed code */

typedef struct {
    FvDeflateResult *result; /* from the pool, once the back end has the work */
} Png;

/* One way to write the image. */
typedef struct {
    FvImage lines;                   /* the pixels, or a byte for each byte of their packed rows */
    const FvPngReduction *reduction; /* NULL for the pixels */
    bool is_filtered;
} Form;

typedef struct {
    uint8_t *scanlines;
    Form form;
    int rows_in_task;
} Filtering;

static bool is_small(const FvSink *sink)
{
    return sink->options.compression == FV_COMPRESS_SMALL;
}

static bool is_bilevel(const FvSink *sink)
{
    return sink->options.depth == 1;
}

static bool is_on_device(const FvSink *sink)
{
    return sink->device->backend->png && !is_small(sink) && !is_bilevel(sink) &&
           fv_png_row_bytes(sink->pixels) >= MIN_DEVICE_ROW;
}

static size_t blocks_room(const FvSink *sink)
{
    size_t size = fv_png_scanline_bytes(sink->pixels);
    return is_small(sink) ? fv_png_small_room(size) : fv_png_bands_room(size);
}

static size_t file_bound(const FvSink *sink)
{
    size_t stream = sizeof zlib_header + blocks_room(sink) + sizeof last_block + FV_ADLER_BYTES;
    return FV_PNG_SIGNATURE_BYTES + fv_chunks_bound(FV_IHDR_BYTES) +
           fv_png_metadata_bound(&sink->metadata) + FV_PNG_PALETTE_CHUNKS_BYTES +
           fv_chunks_bound(stream) + fv_chunks_bound(0);
}

/* Writes all that comes before the image data, and makes room for the rest. */
static bool begin_file(FvSink *sink, const FvPngReduction *reduction, FvError *error)
{
    FvImage shape = sink->pixels;
    uint8_t header[FV_IHDR_BYTES] = {
        [8] = shape.type == FV_U16 ? 16 : 8,
        [9] = (shape.channels > 2 ? FV_PNG_HAS_COLOR : 0) |
              (shape.channels % 2 == 0 ? FV_PNG_HAS_ALPHA : 0),
    };
    bool is_indexed = reduction && reduction->is_indexed;
    if (reduction) {
        header[8] = (uint8_t)reduction->depth;
        header[9] = is_indexed ? FV_PNG_HAS_COLOR | FV_PNG_HAS_PALETTE : 0;
    }
    fv_put_be(header, (uint32_t)shape.width, 4);
    fv_put_be(header + 4, (uint32_t)shape.height, 4);
    FvBuffer *file = &sink->file;
    return fv_buffer_reserve(file, file_bound(sink), error) &&
           fv_buffer_append(file, FV_PNG_SIGNATURE, FV_PNG_SIGNATURE_BYTES, error) &&
           fv_chunk_append(file, "IHDR", (FvBytes){header, sizeof header}, error) &&
           fv_png_metadata_append(file, &sink->metadata, error) &&
           (!is_indexed || fv_png_palette_append(file, reduction, error));
}

/* Where the deflate blocks go, in a file that is begun. */
static uint8_t *blocks_of(const FvSink *sink)
{
    return sink->file.data + sink->file.size + FV_CHUNK_HEAD + sizeof zlib_header;
}

static bool end_file(FvSink *sink, FvDeflateResult result, FvError *error)
{
    uint8_t *stream = blocks_of(sink) - sizeof zlib_header;
    uint8_t *end = blocks_of(sink) + result.size;
    memcpy(stream, zlib_header, sizeof zlib_header);
    if (!is_small(sink))
        end = mempcpy(end, last_block, sizeof last_block);
    uint32_t top = is_bilevel(sink) ? 1 : sink->pixels.type == FV_U16 ? UINT16_MAX : UINT8_MAX;
    fv_put_be(end, result.adler, 4);
    fv_chunk_seal(&sink->file, "IDAT", (size_t)(end - stream) + FV_ADLER_BYTES);
    return fv_chunk_append(&sink->file, "IEND", (FvBytes){0}, error) &&
           fv_png_insert_scaling(&sink->file, sink->metadata.scaling, top, error);
}

static void store_png(FvSink *sink, FvExec *x, FvImage image)
{
    if (!is_on_device(sink)) {
        fv_sink_download(sink, x, image);
        return;
    }
    Png *png = sink->state;
    const FvPngStages *stages = sink->device->backend->png;
    if (!fv_enqueue(x, 200.0 * (double)fv_image_bytes(image), stages->compress_scratch(image)))
        return;
    png->result = fv_take_memory(sink->device->host_pool, sizeof *png->result, x->error);
    if (png->result && begin_file(sink, NULL, x->error))
        stages->compress(x->stream, blocks_of(sink), png->result, image);
}

static size_t png_host_bytes(const FvSink *sink)
{
    if (is_on_device(sink))
        return file_bound(sink);
    size_t size = fv_png_scanline_bytes(sink->pixels);
    size_t scratch = is_small(sink) ? fv_png_small_room(size) : fv_png_bands_scratch(size);
    bool may_reduce = is_bilevel(sink) || (is_small(sink) && sink->pixels.type == FV_U8);
    return file_bound(sink) + fv_image_bytes(sink->pixels) + size + scratch +
           (may_reduce ? fv_pixel_count(sink->pixels) + file_bound(sink) : 0);
}

static void filter_some(void *context, int index, int worker)
{
    (void)worker;
    const Filtering *job = context;
    FvImage lines = job->form.lines;
    size_t row_bytes = fv_png_row_bytes(lines);
    int first = index * job->rows_in_task, count = FV_MIN(job->rows_in_task, lines.height - first);
    uint8_t *scanlines = job->scanlines + (size_t)first * (row_bytes + 1);
    if (job->form.is_filtered) {
        fv_png_filter(scanlines, lines, first, count);
        return;
    }
    for (int y = first; y < first + count; y++) {
        *scanlines++ = FV_PNG_NONE;
        scanlines = mempcpy(scanlines, (const uint8_t *)lines.data + y * row_bytes, row_bytes);
    }
}

static bool compress_on_host(FvSink *sink, Form form, FvDeflateResult *result,
                             const FvCancelToken *cancel, FvError *error)
{
    FvPool *pool = sink->device->host_pool;
    size_t pitch = fv_png_row_bytes(form.lines) + 1;
    size_t size = fv_png_scanline_bytes(form.lines);
    Filtering job = {fv_take_memory(pool, size, error), form,
                     (int)FV_DIV_UP(FILTER_TASK_BYTES, pitch)};
    if (!job.scanlines)
        return false;
    fv_parallel_for(FV_DIV_UP(form.lines.height, job.rows_in_task), filter_some, &job);
    FvBytes scanlines = {job.scanlines, size};
    bool ok =
        is_small(sink)
            ? fv_png_write_small(pool, blocks_of(sink), result, scanlines, cancel, error)
            : fv_png_write_bands(pool, blocks_of(sink), result, scanlines, pitch, cancel, error);
    fv_pool_free(pool, job.scanlines);
    return ok;
}

/* Where the sink has a file already, the smaller one stays. */
static bool try_form(FvSink *sink, Form form, const FvCancelToken *cancel, FvError *error)
{
    FvBuffer before = sink->file;
    sink->file = (FvBuffer){.pool = before.pool};
    FvDeflateResult result = {0};
    bool done = begin_file(sink, form.reduction, error) &&
                compress_on_host(sink, form, &result, cancel, error) &&
                end_file(sink, result, error);
    bool is_better = before.size == 0 || sink->file.size < before.size;
    fv_buffer_free(is_better ? &before : &sink->file);
    if (!is_better)
        sink->file = before;
    return done;
}

/* Filters help where neighbors' indices are near, as in a gradient, and else they do harm. */
static bool try_reduced(FvSink *sink, const FvPngReduction *reduction, const FvCancelToken *cancel,
                        FvError *error)
{
    FvPool *pool = sink->device->host_pool;
    FvImage pixels = sink->pixels;
    FvImage lines =
        fv_shape(FV_DIV_UP(pixels.width, 8 / reduction->depth), pixels.height, 1, FV_U8);
    lines = fv_interleaved(lines, fv_take_memory(pool, fv_image_bytes(lines), error));
    if (!lines.data)
        return false;
    for (int y = 0; is_bilevel(sink) && y < lines.height; y++)
        fv_pack_bilevel((uint8_t *)lines.data + y * lines.y_stride, pixels, y, false);
    if (!is_bilevel(sink))
        fv_png_reduce(lines, pixels, reduction);
    bool done = try_form(sink, (Form){lines, reduction, false}, cancel, error) &&
                (!is_small(sink) || try_form(sink, (Form){lines, reduction, true}, cancel, error));
    fv_pool_free(pool, lines.data);
    return done;
}

static bool encode_png(FvSink *sink, const FvCancelToken *cancel, FvError *error)
{
    const Png *png = sink->state;
    if (is_on_device(sink))
        return end_file(sink, *png->result, error);
    if (is_bilevel(sink))
        return try_reduced(sink, &(FvPngReduction){.depth = 1}, cancel, error);
    /* A scale applies to the samples as they are, and a gray image's profile to no palette. */
    FvPngReduction reduction;
    bool reduces = is_small(sink) && sink->metadata.scaling.scale == 0 &&
                   fv_png_find_reduction(&reduction, sink->pixels, sink->metadata.profile.size > 0);
    return (!reduces || try_reduced(sink, &reduction, cancel, error)) &&
           try_form(sink, (Form){sink->pixels, NULL, true}, cancel, error);
}

static void close_png(FvSink *sink)
{
    Png *png = sink->state;
    fv_pool_free(sink->device->host_pool, png->result);
    png->result = NULL;
}

const FvWriter fv_png_writer = {
    .state_size = sizeof(Png),
    .max_depth = 16,
    .max_side = FV_MAX_SIDE,
    .has_bilevel = true,
    .keeps_alpha = true,
    .store = store_png,
    .color_tags = FV_TAG_PROFILES | FV_TAG_CODE_POINTS,
    .host_bytes = png_host_bytes,
    .encode = encode_png,
    .close = close_png,
};
