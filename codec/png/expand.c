#include "codec/png/expand.h"

#include "codec/bytes.h"
#include "core/inner_loop.h"
#include "core/parallel.h"

enum { ROWS_IN_TASK = 64, OPAQUE = 255 };

typedef struct {
    FvImage pixels, lines;
    const FvPngPalette *palette;       /* or NULL */
    uint8_t key[3 * sizeof(uint16_t)]; /* the transparent color, as a pixel of `lines` */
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

FV_SPECIALIZED void look_up_row(const FvPngPalette *palette, FvImage row, const uint8_t *indices,
                                size_t channels)
{
    uint8_t *pixel = row.data;
    int depth = palette->depth;
    for (size_t x = 0; x < (size_t)row.width; x++, pixel += row.x_stride)
        memcpy(pixel, palette->colors[fv_png_index(indices, x, depth)], channels);
}

static void copy_row(const Expansion *job, FvImage row, const uint8_t *line)
{
    size_t sample_bytes = fv_type_size(row.type), size = (size_t)fv_png_pixel_bytes(job->lines);
    uint8_t *pixel = row.data;
    for (int x = 0; x < row.width; x++, line += size, pixel += row.x_stride * sample_bytes) {
        memcpy(pixel, line, size);
        if (row.channels > job->lines.channels)
            memset(pixel + size, memcmp(line, job->key, size) ? OPAQUE : 0, sample_bytes);
    }
}

static void expand_some(void *context, int index, int worker)
{
    (void)worker;
    const Expansion *job = context;
    int first = index * ROWS_IN_TASK;
    for (int y = first; y < FV_MIN(first + ROWS_IN_TASK, job->pixels.height); y++) {
        FvImage row = fv_window(job->pixels, 0, y, job->pixels.width, 1);
        const uint8_t *line = (const uint8_t *)job->lines.data + y * fv_png_row_bytes(job->lines);
        if (!job->palette)
            copy_row(job, row, line);
        else if (row.channels == 1)
            look_up_row(job->palette, row, line, 1);
        else if (row.channels == 2)
            look_up_row(job->palette, row, line, 2);
        else if (row.channels == 3)
            look_up_row(job->palette, row, line, 3);
        else
            look_up_row(job->palette, row, line, 4);
    }
}

void fv_png_expand(FvImage pixels, FvImage lines, const FvPngLayout *layout)
{
    FvPngPalette palette;
    Expansion job = {pixels, lines, fv_png_is_indexed(layout) ? &palette : NULL, {0}};
    if (job.palette)
        fv_png_read_palette(&palette, layout);
    bool has_key = !job.palette && layout->transparency.data;
    for (size_t c = 0; has_key && c < FV_MIN((size_t)lines.channels, 3); c++) {
        uint16_t level = (uint16_t)fv_be16(layout->transparency.data + 2 * c);
        if (lines.type == FV_U16)
            memcpy(job.key + 2 * c, &level, sizeof level);
        else
            job.key[c] = (uint8_t)level;
    }
    fv_parallel_for(FV_DIV_UP(pixels.height, ROWS_IN_TASK), expand_some, &job);
}
