/* Sample by sample, but for 8 bits, whose 256 results are worked out first. */
#include "backend/formulas/lookup.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 512, BYTE_VALUES = 256 };

typedef struct {
    FvImage dst, src;
    FvTable tables[FV_MAX_CHANNELS];
    float by_byte[FV_MAX_CHANNELS][BYTE_VALUES];
} Job;

static void look_up_run(const Job *job, float *run, int x, int y, int channel, int count)
{
    const uint8_t *samples = fv_address(&job->src, x, y, channel);
    const ptrdiff_t step = job->src.x_stride;
    const FvTable table = job->tables[channel];
    if (job->src.type == FV_U8) {
        for (int i = 0; i < count; i++)
            run[i] = job->by_byte[channel][samples[i * step]];
    } else if (job->src.type == FV_I32) {
        for (int i = 0; i < count; i++)
            run[i] = fv_look_up(&table, ((const int32_t *)samples)[i * step]);
    } else {
        fv_load_run(run, &job->src, x, y, channel, count, FV_BORDER_ZERO);
        for (int i = 0; i < count; i++)
            run[i] = fv_look_up(&table, run[i]);
    }
}

static void lookup_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    _Alignas(64) float runs[FV_MAX_CHANNELS * RUN];
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        for (int c = 0; c < job->dst.channels; c++)
            look_up_run(job, &runs[(size_t)c * RUN], tile->left, y, c, tile->width);
        fv_store_runs(&job->dst, tile->left, y, runs, RUN, tile->width);
    }
}

void fv_cpu_lookup(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain)
{
    Job job = {.dst = dst, .src = src};
    for (int c = 0; c < dst.channels; c++) {
        job.tables[c] = fv_table_of(fv_channel(table, c), domain);
        for (int i = 0; src.type == FV_U8 && i < BYTE_VALUES; i++)
            job.by_byte[c][i] = fv_look_up(&job.tables[c], fv_from_u8((uint8_t)i));
    }
    fv_for_tiles(s, fv_light_tiling(dst, RUN, fv_lies_across_rows(src)), lookup_tile, &job);
}
