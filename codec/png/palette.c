#include "codec/png/palette.h"

#include "codec/bytes.h"
#include "codec/png/inner_loop.h"
#include "core/parallel.h"

enum { ROWS_IN_TASK = 64, OPAQUE = 255 };

typedef struct {
    FvImage pixels, indices;
    const FvPngPalette *palette;
} Expansion;

bool fv_png_is_indexed(const FvPngLayout *layout)
{
    bool keyed_gray = layout->color_type == 0 && layout->depth == 8 && layout->transparency.data;
    return layout->color_type & FV_PNG_HAS_PALETTE || layout->depth < 8 || keyed_gray;
}

/* As in libpng, an index past the palette's end is black. */
void fv_png_read_palette(FvPngPalette *palette, const FvPngLayout *layout)
{
    *palette = (FvPngPalette){.depth = layout->depth};
    FvChunk alphas = layout->transparency;
    size_t last = (1U << layout->depth) - 1;
    for (size_t index = 0; index <= last; index++) {
        uint8_t *color = palette->colors[index];
        if (layout->color_type & FV_PNG_HAS_PALETTE) {
            if (index < layout->palette.size / 3)
                memcpy(color, layout->palette.data + 3 * index, 3);
            color[3] = index < alphas.size ? alphas.data[index] : OPAQUE;
        } else {
            color[0] = (uint8_t)(index * 255 / last);
            color[1] = alphas.data && (fv_be16(alphas.data) & last) == index ? 0 : OPAQUE;
        }
    }
}

FV_SPECIALIZED void expand_row(const Expansion *job, size_t y, size_t channels)
{
    const uint8_t *indices = (const uint8_t *)job->indices.data + y * (size_t)job->indices.width;
    size_t width = (size_t)job->pixels.width;
    uint8_t *row = (uint8_t *)job->pixels.data + y * width * channels;
    const FvPngPalette *palette = job->palette;
    int depth = palette->depth;
    for (size_t x = 0; x < width; x++)
        memcpy(row + x * channels, palette->colors[fv_png_index(indices, x, depth)], channels);
}

static void expand_some(void *context, int index, int worker)
{
    (void)worker;
    const Expansion *job = context;
    size_t first = (size_t)index * ROWS_IN_TASK;
    for (size_t y = first; y < FV_MIN(first + ROWS_IN_TASK, (size_t)job->pixels.height); y++) {
        if (job->pixels.channels == 1)
            expand_row(job, y, 1);
        else if (job->pixels.channels == 2)
            expand_row(job, y, 2);
        else if (job->pixels.channels == 3)
            expand_row(job, y, 3);
        else
            expand_row(job, y, 4);
    }
}

void fv_png_expand(FvImage pixels, FvImage indices, const FvPngPalette *palette)
{
    Expansion job = {pixels, indices, palette};
    fv_parallel_for(FV_DIV_UP(pixels.height, ROWS_IN_TASK), expand_some, &job);
}
