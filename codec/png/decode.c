#include "codec/png/decode.h"

#include "codec/png/expand.h"
#include "codec/png/inflate.h"

enum { ADAM7_PASSES = 7 };

/* The passes that have pixels. An image that is not interlaced has one. */
typedef struct {
    int count;
    FvImage pixels[ADAM7_PASSES], lines[ADAM7_PASSES];
    size_t bytes; /* of all the lines */
} Passes;

/* The data of `pixels` and `lines` may be NULL, to learn the size. */
static Passes list_passes(const FvPngLayout *layout, FvImage pixels, uint8_t *lines)
{
    static const struct {
        int left, top, x_step, y_step;
    } grids[] = {{0, 0, 1, 1}, {0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8},
                 {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}};
    Passes passes = {0};
    for (int i = layout->interlaced; i <= (layout->interlaced ? ADAM7_PASSES : 0); i++) {
        if (grids[i].left >= pixels.width || grids[i].top >= pixels.height)
            continue;
        FvImage pass = pixels.data ? fv_window(pixels, grids[i].left, grids[i].top, 1, 1) : pixels;
        pass.width = FV_DIV_UP(pixels.width - grids[i].left, grids[i].x_step);
        pass.height = FV_DIV_UP(pixels.height - grids[i].top, grids[i].y_step);
        pass.x_stride *= grids[i].x_step;
        pass.y_stride *= grids[i].y_step;
        FvImage shape = fv_png_lines(layout, pass.width, pass.height);
        passes.pixels[passes.count] = pass;
        passes.lines[passes.count++] = fv_interleaved(shape, lines ? lines + passes.bytes : NULL);
        passes.bytes += fv_image_bytes(shape);
    }
    return passes;
}

static bool lines_are_pixels(const FvPngLayout *layout)
{
    return !layout->interlaced && !layout->transparency.data && !fv_png_is_indexed(layout);
}

size_t fv_png_decode_scratch(const FvPngLayout *layout, FvImage pixels)
{
    return fv_inflate_lines_scratch(layout) +
           (lines_are_pixels(layout) ? 0 : list_passes(layout, pixels, NULL).bytes);
}

bool fv_png_decode(FvInput *input, const FvPngLayout *layout, FvImage pixels,
                   const FvCancelToken *cancel, FvError *error)
{
    if (lines_are_pixels(layout))
        return fv_inflate_lines(input, layout, &pixels, 1, cancel, error);
    FvPool *pool = input->device->host_pool;
    uint8_t *lines = fv_take_memory(pool, list_passes(layout, pixels, NULL).bytes, error);
    Passes passes = list_passes(layout, pixels, lines);
    bool ok = lines && fv_inflate_lines(input, layout, passes.lines, passes.count, cancel, error);
    for (int i = 0; ok && i < passes.count; i++)
        fv_png_expand(passes.pixels[i], passes.lines[i], layout);
    fv_pool_free(pool, lines);
    return ok;
}
