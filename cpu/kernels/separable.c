/* Both passes in one trip through memory: a strip moves down the image, each source row is summed
 * along x into a ring of rows, and each result is summed down the ring. */
#include "cpu/kernels/kernels.h"
#include "cpu/kernels/sums.h"

typedef struct {
    FvImage dst, src;
    FvTaps along_x, along_y;
    FvBorder border;
    ptrdiff_t pitch; /* between the channels of a row in the ring */
} Separable;

static void filter_row(const Separable *job, const FvTile *tile, int y, float *out, float *spare)
{
    FvTaps taps = job->along_x;
    int padded = FV_ROUND_UP(tile->width, FV_STRIP);
    for (int c = 0; c < job->src.channels; c++) {
        const float *run = fv_view_run(spare, &job->src, tile->left - taps.origin, y, c,
                                       padded + taps.count - 1, job->border);
        fv_sum_along(out + c * job->pitch, run, taps.weights, taps.count, padded);
    }
}

static void separable_tile(const void *context, FvTile *tile)
{
    const Separable *job = context;
    FvTaps taps = job->along_y;
    size_t row_size = (size_t)job->pitch * job->dst.channels;
    float *spare_in = fv_take_scratch(tile, job->pitch + job->along_x.count, sizeof(float));
    float *spare_out = fv_take_scratch(tile, row_size, sizeof(float));
    /* Listed twice, so that any turn of the ring is a plain array. */
    float **ring = (float **)fv_take_scratch(tile, 2 * (size_t)taps.count, sizeof *ring);
    for (int k = 0; k < taps.count; k++)
        ring[k] = ring[k + taps.count] = fv_take_scratch(tile, row_size, sizeof(float));

    for (int i = 0; i < tile->height + taps.count - 1; i++) {
        if (i % 64 == 63 && !fv_tile_alive(tile))
            return;
        int slot = i % taps.count, y = tile->top + i - (taps.count - 1);
        filter_row(job, tile, tile->top + i - taps.origin, ring[slot], spare_in);
        if (y < tile->top)
            continue;
        FvOutput out =
            fv_begin_row(&job->dst, tile->left, y, tile->width, FV_STRIP, spare_out, job->pitch);
        for (int c = 0; c < job->dst.channels; c++)
            fv_sum_down(out.runs + c * out.pitch, ring + slot + 1, c * job->pitch, taps.weights,
                        taps.count, FV_ROUND_UP(tile->width, FV_STRIP));
        fv_finish_row(&job->dst, tile->left, y, tile->width, out);
    }
}

void fv_cpu_separable(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                      FvBorder border)
{
    FvTiling tiling = fv_strip_tiling(dst, along_y.count * dst.channels, along_y.count - 1);
    /* The odd cache line keeps the ring's rows out of each other's cache sets. */
    Separable job = {dst, src, along_x, along_y, border, tiling.tile_width + 16};
    tiling.scratch =
        fv_scratch_size(job.pitch + along_x.count, sizeof(float)) +
        fv_scratch_size(2 * (size_t)along_y.count, sizeof(float *)) +
        fv_scratch_size((size_t)job.pitch * dst.channels, sizeof(float)) * (along_y.count + 1);
    fv_for_tiles(s, tiling, separable_tile, &job);
}
