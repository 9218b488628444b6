#include "codec/png/device.h"

#include "codec/png/expand.h"
#include "codec/png/inflate.h"
#include "core/arena.h"

enum {
    MIN_WAVEFRONT = 32, /* pixels that the back end must be able to unfilter at each step */
    /* Below either of these, the host is done before the back end's launches would be. */
    MIN_STREAM_BYTES = 96 << 10,
    MIN_PIECE_BYTES = 256,
};

bool fv_png_suits_device(const FvInput *input, const FvPngLayout *layout)
{
    size_t steps = (size_t)layout->lines.width + 2 * (size_t)layout->lines.height;
    bool has_color_key = layout->transparency.data && !fv_png_is_indexed(layout);
    return input->device->backend->png && !layout->interlaced && !has_color_key &&
           fv_png_row_bytes(layout->lines) < FV_MAX_SIDE &&
           fv_pixel_count(layout->lines) >= MIN_WAVEFRONT * steps;
}

/* A stream as large as its scanlines is stored blocks, which the host only has to copy. */
static bool inflates_on_device(const FvPngLayout *layout)
{
    const FvPngImageData *data = &layout->image_data;
    size_t size = fv_png_scanline_bytes(layout->lines);
    return !layout->is_scattered && data->size >= MIN_STREAM_BYTES && data->size < size &&
           data->chunks.size < FV_PNG_MAX_STREAM && size <= FV_PNG_MAX_INFLATED &&
           data->size / data->piece_count >= MIN_PIECE_BYTES;
}

size_t fv_png_upload_bytes(const FvPngLayout *layout)
{
    size_t pieces = inflates_on_device(layout) ? layout->image_data.piece_count : 0;
    return fv_png_scanline_bytes(layout->lines) + fv_inflate_scanlines_scratch(layout) +
           pieces * sizeof(FvPngPiece);
}

static bool inflate_on_host(FvPngUpload *upload, FvInput *input, const FvPngLayout *layout,
                            const FvCancelToken *cancel, FvError *error)
{
    upload->scanlines =
        fv_take_memory(input->device->host_pool, fv_png_scanline_bytes(layout->lines), error);
    return upload->scanlines &&
           fv_inflate_scanlines(input, layout, upload->scanlines, cancel, error);
}

static void list_pieces(FvPngImageData *data)
{
    FvPngPiece *piece = data->pieces;
    uint32_t to = 0;
    FvBytes rest = data->chunks;
    for (FvChunk chunk; fv_chunk_next(&rest, &chunk);) {
        for (size_t done = 0; done < chunk.size; done += FV_PNG_MAX_PIECE) {
            *piece = (FvPngPiece){(uint32_t)(chunk.data + done - data->chunks.data), to,
                                  (uint32_t)FV_MIN(chunk.size - done, FV_PNG_MAX_PIECE)};
            to += piece++->size;
        }
    }
}

bool fv_png_upload_prepare(FvPngUpload *upload, FvInput *input, const FvPngLayout *layout,
                           const FvCancelToken *cancel, FvError *error)
{
    if (!inflates_on_device(layout))
        return inflate_on_host(upload, input, layout, cancel, error);
    FvPool *pool = input->device->host_pool;
    upload->data = layout->image_data;
    upload->data.pieces =
        fv_take_memory(pool, upload->data.piece_count * sizeof(FvPngPiece), error);
    upload->accepted = fv_take_memory(pool, sizeof *upload->accepted, error);
    if (fv_failed(error))
        return false;
    list_pieces(&upload->data);
    return true;
}

/* Leaves the scanlines in the back end's memory. */
static void load_scanlines(FvPngUpload *upload, FvInput *input, const FvPngLayout *layout,
                           FvExec *x, uint8_t *scanlines)
{
    const FvBackend *backend = x->device->backend;
    size_t size = fv_png_scanline_bytes(layout->lines);
    if (inflates_on_device(layout) &&
        fv_enqueue(x, 1000.0 * (double)size,
                   backend->png->inflate_scratch(layout->lines, &layout->image_data))) {
        *upload->accepted = true;
        backend->png->inflate(x->stream, scanlines, upload->accepted, layout->lines, &upload->data);
        input->accepted = input->is_unchecked ? upload->accepted : NULL;
        /* The CRCs take less time than the back end does, and this thread would only wait. */
        fv_png_check_chunks(input, upload->data.chunks, x->error);
        if (input->is_unchecked || !fv_wait(x) || *upload->accepted)
            return;
        inflate_on_host(upload, input, layout, x->stream->cancel, x->error);
    }
    if (fv_is_live(x))
        backend->upload(x->stream, scanlines, upload->scanlines, size);
}

static FvImage load_lines(FvPngUpload *upload, FvInput *input, const FvPngLayout *layout, FvExec *x)
{
    const FvPngStages *stages = x->device->backend->png;
    FvImage lines = fv_interleaved(layout->lines, fv_workspace(x, layout->lines).data);
    FvScope scope = fv_scope(x);
    FvImage bytes = fv_shape((int)fv_png_row_bytes(lines) + 1, lines.height, 1, FV_U8);
    uint8_t *scanlines = fv_workspace(x, bytes).data;
    load_scanlines(upload, input, layout, x, scanlines);
    if (fv_enqueue(x, 500.0 * (double)fv_image_bytes(lines), stages->unfilter_scratch(lines)))
        stages->unfilter(x->stream, lines, scanlines);
    fv_scope_end(x, scope);
    return lines;
}

FvImage fv_png_upload_load(FvPngUpload *upload, FvInput *input, const FvPngLayout *layout,
                           FvExec *x)
{
    if (!fv_png_is_indexed(layout))
        return fv_interleaved(input->stored, load_lines(upload, input, layout, x).data);
    FvImage pixels = fv_interleaved(input->stored, fv_new(x, input->stored).data);
    FvScope scope = fv_scope(x);
    FvImage indices = load_lines(upload, input, layout, x);
    FvPngPalette palette;
    fv_png_read_palette(&palette, layout);
    if (fv_enqueue(x, 20.0 * (double)fv_image_bytes(pixels), 0))
        x->device->backend->png->expand(x->stream, pixels, indices, &palette);
    fv_scope_end(x, scope);
    return pixels;
}

void fv_png_upload_close(FvPngUpload *upload, FvPool *pool)
{
    fv_pool_free(pool, upload->data.pieces);
    fv_pool_free(pool, upload->accepted);
    fv_pool_free(pool, upload->scanlines);
    *upload = (FvPngUpload){0};
}
