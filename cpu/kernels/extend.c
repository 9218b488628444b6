/* Copies whole pixels where both layouts allow it, and goes through floats otherwise, which loses
 * nothing of an 8-bit or 16-bit sample. */
#include "cpu/kernels/kernels.h"

enum { LONGEST_COPY = 1 << 14, LONGEST_CONVERSION = 2048 };

typedef struct {
    FvImage dst, src;
    int left, top;
    FvBorder border;
} Extend;

static bool has_whole_pixels(FvImage image)
{
    return image.channels == 1 || image.c_stride == 1;
}

static void copy_rows(const Extend *job, const FvTile *tile, FvImage dst, FvImage src)
{
    ptrdiff_t step = dst.x_stride * (ptrdiff_t)fv_type_size(dst.type);
    for (int y = tile->top; y < tile->top + tile->height; y++)
        fv_copy_pixels(fv_address(&dst, tile->left, y, 0), step, &src, tile->left - job->left,
                       y - job->top, tile->width, job->border);
}

static void copy_tile(const void *context, FvTile *tile)
{
    const Extend *job = context;
    if (has_whole_pixels(job->dst) && has_whole_pixels(job->src))
        copy_rows(job, tile, job->dst, job->src);
    else
        for (int c = 0; c < job->dst.channels; c++)
            copy_rows(job, tile, fv_channel(job->dst, c), fv_channel(job->src, c));
}

static void convert_tile(const void *context, FvTile *tile)
{
    const Extend *job = context;
    float *spare = (float *)tile->scratch;
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        FvOutput out = fv_begin_row(&job->dst, tile->left, y, tile->width, 1, spare, tile->width);
        for (int c = 0; c < job->dst.channels; c++)
            fv_load_run(out.runs + c * out.pitch, &job->src, tile->left - job->left, y - job->top,
                        c, tile->width, job->border);
        fv_finish_row(&job->dst, tile->left, y, tile->width, out);
    }
}

void fv_cpu_extend(FvStream *s, FvImage dst, FvImage src, int left, int top, FvBorder border)
{
    Extend job = {dst, src, left, top, border};
    bool alike = has_whole_pixels(dst) == has_whole_pixels(src);
    bool copies = dst.type == src.type && (alike || dst.type > FV_F32);
    FvTiling tiling = fv_light_tiling(dst, copies ? LONGEST_COPY : LONGEST_CONVERSION,
                                      fv_lies_across_rows(src) || fv_lies_across_rows(dst));
    if (!copies)
        tiling.scratch = fv_scratch_size((size_t)tiling.tile_width * dst.channels, sizeof(float));
    fv_for_tiles(s, tiling, copies ? copy_tile : convert_tile, &job);
}
