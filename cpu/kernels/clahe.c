/* CLAHE. A thread counts a whole cell. The lookup goes sample by sample. */
#include "backend/formulas/clahe.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 512 };

typedef struct {
    FvImage dst, src, tables;
    FvClaheGrid cells;
} Job;

static void count_cell(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvImage *src = &job->src;
    int32_t *counts = (int32_t *)fv_address(&job->dst, 0, tile->index, 0);
    int right = tile->left + tile->width;
    _Alignas(64) float run[RUN];
    for (int y = tile->top; y < tile->top + tile->height; y++)
        for (int x = tile->left, count; x < right; x += count) {
            count = x < src->width ? FV_MIN(FV_MIN(right, src->width) - x, RUN) : 1;
            fv_load_run(run, src, fv_cell_index(x, src->width), fv_cell_index(y, src->height), 0,
                        count, FV_BORDER_ZERO);
            for (int i = 0; i < count; i++)
                counts[fv_cell_bin(run[i], job->dst.width)] += !isnan(run[i]);
        }
}

void fv_cpu_clahe_histograms(FvStream *s, FvImage dst, FvImage src, FvClaheGrid cells)
{
    FvTiling tiling = {
        cells.across * cells.width, cells.down * cells.height, cells.width, cells.height, 0, false};
    memset(dst.data, 0, fv_image_bytes(dst));
    fv_for_tiles(s, tiling, count_cell, &(Job){.dst = dst, .src = src});
}

static void look_up_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvClaheGrid cells = job->cells;
    _Alignas(64) float run[RUN];
    FvBetween columns[RUN];
    for (int i = 0; i < tile->width; i++)
        columns[i] = fv_cells_around(tile->left + i, 1.0f / (float)cells.width, cells.across);
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        FvBetween rows = fv_cells_around(y, 1.0f / (float)cells.height, cells.down);
        fv_load_run(run, &job->src, tile->left, y, 0, tile->width, FV_BORDER_ZERO);
        for (int i = 0; i < tile->width; i++)
            run[i] = fv_cell_value(job->tables.data, job->tables.width, cells.across, columns[i],
                                   rows, run[i]);
        fv_store_runs(&job->dst, tile->left, y, run, RUN, tile->width);
    }
}

void fv_cpu_clahe_lookup(FvStream *s, FvImage dst, FvImage src, FvImage tables, FvClaheGrid cells)
{
    fv_for_tiles(s, fv_light_tiling(dst, RUN, fv_lies_across_rows(src)), look_up_tile,
                 &(Job){dst, src, tables, cells});
}
