/* Prefix sums and stream compaction. A line is summed in order, by one thread. Where lines lie side
 * by side in memory, a tile moves a run of them along together. */
#include "cpu/kernels/kernels.h"

enum { RUN = 512, MASK_PIECE = 1 << 15 };

static void load_doubles(double *run, const FvImage *src, int x, int y, int channel, int count)
{
    const void *samples = fv_address(src, x, y, channel);
    if (src->type == FV_F64) {
        for (int i = 0; i < count; i++)
            run[i] = ((const double *)samples)[i * src->x_stride];
    } else if (src->type == FV_I32) {
        for (int i = 0; i < count; i++)
            run[i] = ((const int32_t *)samples)[i * src->x_stride];
    } else {
        _Alignas(64) float spare[RUN];
        const float *floats = fv_view_run(spare, src, x, y, channel, count, FV_BORDER_ZERO);
        for (int i = 0; i < count; i++)
            run[i] = floats[i];
    }
}

static void store_doubles(const FvImage *dst, int x, int y, int channel, const double *run,
                          int count)
{
    void *samples = fv_address(dst, x, y, channel);
    const ptrdiff_t step = dst->x_stride;
    if (dst->type == FV_F64)
        for (int i = 0; i < count; i++)
            ((double *)samples)[i * step] = run[i];
    else if (dst->type == FV_I32)
        for (int i = 0; i < count; i++)
            ((int32_t *)samples)[i * step] = fv_double_to_i32(run[i]);
    else
        for (int i = 0; i < count; i++)
            ((float *)samples)[i * step] = (float)run[i];
}

typedef struct {
    FvImage dst, src;
} Scan;

static void scan_rows(const void *context, FvTile *tile)
{
    const Scan *job = context;
    double run[RUN];
    for (int y = tile->top; y < tile->top + tile->height; y++)
        for (int c = 0; c < job->src.channels; c++) {
            double sum = 0;
            for (int x = 0; x < tile->width; x += RUN) {
                int count = FV_MIN(RUN, tile->width - x);
                if (x && x % (1024 * RUN) == 0 && !fv_tile_alive(tile))
                    return;
                load_doubles(run, &job->src, x, y, c, count);
                for (int i = 0; i < count; i++)
                    run[i] = sum += run[i];
                store_doubles(&job->dst, x, y, c, run, count);
            }
        }
}

static void scan_columns(const void *context, FvTile *tile)
{
    const Scan *job = context;
    for (int c = 0; c < job->src.channels && fv_tile_alive(tile); c++) {
        double run[RUN], sums[RUN] = {0};
        for (int y = 0; y < tile->height; y++) {
            load_doubles(run, &job->src, tile->left, y, c, tile->width);
            for (int i = 0; i < tile->width; i++)
                sums[i] += run[i];
            store_doubles(&job->dst, tile->left, y, c, sums, tile->width);
        }
    }
}

void fv_cpu_prefix_sum(FvStream *s, FvImage dst, FvImage src)
{
    if (fv_lies_across_rows(src) && src.height > 1) {
        Scan job = {fv_transposed(dst), fv_transposed(src)};
        FvTiling tiling = fv_light_tiling(job.src, RUN / 2, false);
        tiling.tile_height = tiling.height;
        fv_for_tiles(s, tiling, scan_columns, &job);
    } else {
        fv_for_tiles(s, fv_light_tiling(src, src.width, false), scan_rows, &(Scan){dst, src});
    }
}

typedef struct {
    FvImage dst, mask, values;
    size_t *counts; /* of each tile, and then of all before it */
    bool writes;
} Compaction;

static void write_point(const Compaction *job, int column, int x, int y)
{
    double cells[FV_POINT_VALUES + FV_MAX_CHANNELS] = {[FV_POINT_X] = x, [FV_POINT_Y] = y};
    for (int c = 0; c < job->values.channels; c++)
        load_doubles(&cells[FV_POINT_VALUES + c], &job->values, x, y, c, 1);
    for (int c = 0; c < job->dst.channels; c++)
        store_doubles(&job->dst, column, 0, c, &cells[c], 1);
}

static void compact_tile(const void *context, FvTile *tile)
{
    const Compaction *job = context;
    size_t *counts = job->counts + tile->index, column = job->writes ? counts[0] : 0;
    size_t end = job->writes ? FV_MIN(counts[1], (size_t)job->dst.width) : SIZE_MAX;
    double run[RUN];
    for (int y = tile->top; y < tile->top + tile->height; y++)
        for (int x = tile->left; x < tile->left + tile->width && column < end; x += RUN) {
            int count = FV_MIN(RUN, tile->left + tile->width - x);
            load_doubles(run, &job->mask, x, y, 0, count);
            for (int i = 0; !job->writes && i < count; i++)
                column += run[i] != 0;
            for (int i = 0; job->writes && i < count && column < end; i++)
                if (run[i] != 0)
                    write_point(job, (int)column++, x + i, y);
        }
    if (!job->writes)
        counts[1] = column;
}

void fv_cpu_compact(FvStream *s, FvImage dst, FvImage count, FvImage mask, FvImage values)
{
    /* Whole rows, or parts of one, so that the tiles follow each other in raster order. */
    FvTiling tiling = fv_light_tiling(mask, MASK_PIECE, false);
    int tiles = fv_tile_count(tiling);
    Compaction job = {dst, mask, values, fv_stream_alloc(s, (tiles + 1) * sizeof(size_t)), false};
    if (job.counts && fv_for_tiles(s, tiling, compact_tile, &job)) {
        job.counts[0] = 0;
        for (int i = 0; i < tiles; i++)
            job.counts[i + 1] += job.counts[i];
        *(double *)count.data = (double)job.counts[tiles];
        job.writes = true;
        fv_for_tiles(s, tiling, compact_tile, &job);
        for (int c = 0; c < dst.channels; c++)
            for (size_t column = job.counts[tiles]; column < (size_t)dst.width; column++)
                store_doubles(&dst, (int)column, 0, c, &(double){-1}, 1);
    }
    fv_stream_free(s, job.counts);
}
