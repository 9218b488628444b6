/* A tile is copied with its margin, and then takes two passes, which the compiler vectorizes. */
#include "backend/formulas/ridges.h"
#include "cpu/kernels/kernels.h"

enum { MARGIN = 2, WIDTH = 256, HEIGHT = 32 };
enum { CELLS = (WIDTH + 2 * MARGIN) * (HEIGHT + 2 * MARGIN) };

typedef struct {
    FvImage dst, src;
    float low, high;
} Ridges;

FV_INLINE FvAround around(const float *cell, int pitch)
{
    return (FvAround){cell - pitch, cell, cell + pitch};
}

static void mark_tile(const void *context, FvTile *tile)
{
    const Ridges job = *(const Ridges *)context;
    const int width = tile->width, height = tile->height, pitch = width + 2 * MARGIN;
    float *restrict samples = fv_take_scratch(tile, CELLS, sizeof(float));
    float *restrict strengths = fv_take_scratch(tile, CELLS, sizeof(float));
    float ridges[WIDTH] = {0};
    fv_extend_here(fv_planar(fv_shape(pitch, height + 2 * MARGIN, 1, FV_F32), samples), job.src,
                   MARGIN - tile->left, MARGIN - tile->top, FV_BORDER_NEAREST);
    for (int i = pitch + 1; i < pitch * (height + 2 * MARGIN - 1) - 1; i++)
        strengths[i] = fv_strength(fv_gradient(around(samples + i, pitch)));

    for (int y = tile->top, at = MARGIN * pitch + MARGIN; y < tile->top + height;
         y++, at += pitch) {
        for (int x = 0; x < width; x++)
            ridges[x] = fv_ridge(fv_gradient(around(samples + at + x, pitch)),
                                 around(strengths + at + x, pitch));
        if (y == 0 || y == job.dst.height - 1)
            memset(ridges, 0, sizeof ridges);
        if (tile->left == 0)
            ridges[0] = 0;
        if (tile->left + width == job.dst.width)
            ridges[width - 1] = 0;
        for (int c = 0; c < 2; c++) {
            uint8_t *mask = fv_address(&job.dst, tile->left, y, c);
            for (int x = 0; x < width; x++)
                mask[x] = ridges[x] > (c ? job.high : job.low) ? UINT8_MAX : 0;
        }
    }
}

void fv_cpu_ridges(FvStream *s, FvImage dst, FvImage src, float low, float high)
{
    size_t scratch = 2 * fv_scratch_size(CELLS, sizeof(float));
    fv_for_tiles(s, (FvTiling){dst.width, dst.height, WIDTH, HEIGHT, scratch, false}, mark_tile,
                 &(Ridges){dst, src, low, high});
}
