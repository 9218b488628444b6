/* Copies whole pixels where both layouts allow it, and goes through floats otherwise, which loses
 * nothing of an 8-bit or 16-bit sample. */
#include "backend/fold.h"
#include "cpu/kernels/kernels.h"

enum { LONGEST_ROW = 1 << 14, SPARE_FLOATS = 3072 };

typedef struct {
    FvImage dst, src;
    int left, top;
    FvBorder border;
} Extend;

static bool has_whole_pixels(FvImage image)
{
    return image.channels == 1 || image.c_stride == 1;
}

static void copy_rows(const Extend *job, FvImage dst, FvImage src)
{
    ptrdiff_t step = dst.x_stride * (ptrdiff_t)fv_type_size(dst.type);
    for (int y = 0; y < dst.height; y++)
        fv_copy_pixels(fv_address(&dst, 0, y, 0), step, &src, -job->left, y - job->top, dst.width,
                       job->border);
}

static void convert_rows(const Extend *job)
{
    _Alignas(64) float spare[SPARE_FLOATS];
    const FvImage *dst = &job->dst;
    int longest = SPARE_FLOATS / dst->channels / FV_STRIP * FV_STRIP;
    for (int y = 0; y < dst->height; y++)
        for (int x = 0; x < dst->width; x += longest) {
            int count = FV_MIN(longest, dst->width - x);
            if (fv_holds_run(&job->src, x - job->left, y - job->top, count)) {
                const uint8_t *runs = fv_address(&job->src, x - job->left, y - job->top, 0);
                fv_store_runs(dst, x, y, (const float *)runs, job->src.c_stride, count);
                continue;
            }
            FvOutput out = fv_begin_row(dst, x, y, count, 1, spare, longest);
            for (int c = 0; c < dst->channels; c++)
                fv_load_run(out.runs + c * out.pitch, &job->src, x - job->left, y - job->top, c,
                            count, job->border);
            fv_finish_row(dst, x, y, count, out);
        }
}

static bool has_gapless_rows(FvImage image)
{
    return image.c_stride == 1 && image.x_stride == image.channels &&
           image.width < FV_MAX_SIDE / FV_MAX_CHANNELS;
}

static FvImage as_one_channel(FvImage image)
{
    image.width *= image.channels;
    image.channels = 1;
    image.x_stride = 1;
    return image;
}

void fv_extend_here(FvImage dst, FvImage src, int left, int top, FvBorder border)
{
    if (left == 0 && dst.width == src.width && has_gapless_rows(dst) && has_gapless_rows(src)) {
        dst = as_one_channel(dst);
        src = as_one_channel(src);
    }
    Extend job = {dst, src, left, top, border};
    bool dst_is_whole = has_whole_pixels(dst), src_is_whole = has_whole_pixels(src);
    bool fits_a_float = dst.type == FV_U8 || dst.type == FV_U16 || dst.type == FV_F32;
    if (dst.type != src.type || (dst_is_whole != src_is_whole && fits_a_float))
        convert_rows(&job);
    else if (dst_is_whole && src_is_whole)
        copy_rows(&job, dst, src);
    else
        for (int c = 0; c < dst.channels; c++)
            copy_rows(&job, fv_channel(dst, c), fv_channel(src, c));
}

static void extend_tile(const void *context, FvTile *tile)
{
    const Extend *job = context;
    fv_extend_here(fv_tile_view(job->dst, tile), job->src, job->left - tile->left,
                   job->top - tile->top, job->border);
}

void fv_cpu_extend(FvStream *s, FvImage dst, FvImage src, int left, int top, FvBorder border)
{
    if (fv_is_narrow(dst)) {
        fv_cpu_extend(s, fv_transposed(dst), fv_transposed(src), top, left, border);
        return;
    }
    Extend job = {dst, src, left, top, border};
    bool across_rows = fv_lies_across_rows(src) || fv_lies_across_rows(dst);
    fv_for_tiles(s, fv_light_tiling(dst, LONGEST_ROW, across_rows), extend_tile, &job);
}
