/* Each thread counts into tables of its own. 8-bit samples are counted by value, and the 256 values
 * are put in their bins at the end. */
#include "core/parallel.h"
#include "cpu/kernels/kernels.h"

/* Neighbors are often equal, and would wait for each other in one table. */
enum { RUN = 1024, BYTE_VALUES = 256, BYTE_TABLES = 4 };

typedef struct {
    FvImage src;
    double low, high;
    int bins;
    size_t table_size; /* for one channel on one thread */
    uint32_t *tables;
} Job;

/* Columns of the result; NaN gets one past the last. */
static void find_columns(const Job *job, int *restrict columns, const float *restrict run,
                         int count)
{
    const double low = job->low, high = job->high, bins = job->bins, scale = bins / (high - low);
    for (int i = 0; i < count; i++) {
        double v = run[i], bin = (v - low) * scale;
        bin = bin < bins - 1 ? bin : bins - 1;
        bin = v >= low ? bin : -1;
        bin = v > high ? bins : bin;
        columns[i] = (int)(isnan(v) ? bins + 1 : bin) + 1;
    }
}

static void count_floats(const Job *job, uint32_t *table, int x, int y, int channel, int count)
{
    _Alignas(64) float spare[RUN];
    int columns[RUN];
    find_columns(job, columns, fv_view_run(spare, &job->src, x, y, channel, count, FV_BORDER_ZERO),
                 count);
    for (int i = 0; i < count; i++)
        table[columns[i]]++;
}

static void count_bytes(uint32_t *tables, const uint8_t *samples, ptrdiff_t step, int count)
{
    int i = 0;
    for (; i + BYTE_TABLES <= count; i += BYTE_TABLES) {
        FV_UNROLL
        for (int t = 0; t < BYTE_TABLES; t++)
            tables[t * BYTE_VALUES + samples[(i + t) * step]]++;
    }
    for (; i < count; i++)
        tables[samples[i * step]]++;
}

static uint32_t *table_of(const Job *job, int worker, int channel)
{
    return job->tables + ((size_t)worker * job->src.channels + channel) * job->table_size;
}

static void histogram_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    for (int y = tile->top; y < tile->top + tile->height; y++)
        for (int c = 0; c < job->src.channels; c++) {
            uint32_t *table = table_of(job, tile->worker, c);
            if (job->src.type == FV_U8)
                count_bytes(table, fv_address(&job->src, tile->left, y, c), job->src.x_stride,
                            tile->width);
            else
                count_floats(job, table, tile->left, y, c, tile->width);
        }
}

static void add_tables(const Job *job, FvImage dst, int workers)
{
    float values[BYTE_VALUES];
    int columns[BYTE_VALUES];
    for (int i = 0; i < BYTE_VALUES; i++)
        values[i] = fv_from_u8((uint8_t)i);
    find_columns(job, columns, values, BYTE_VALUES);

    bool by_value = job->src.type == FV_U8;
    int entries = by_value ? BYTE_TABLES * BYTE_VALUES : dst.width;
    for (int c = 0; c < job->src.channels; c++) {
        double *row = memset(fv_address(&dst, 0, c, 0), 0, dst.width * sizeof *row);
        for (int worker = 0; worker < workers; worker++)
            for (int i = 0; i < entries; i++)
                row[by_value ? columns[i % BYTE_VALUES] : i] += table_of(job, worker, c)[i];
    }
}

void fv_cpu_histogram(FvStream *s, FvImage dst, FvImage src, double low, double high)
{
    FvTiling tiling = fv_light_tiling(src, RUN, fv_lies_across_rows(src));
    int workers = tiling.serial ? 1 : FV_MIN(fv_parallel_width(), fv_tile_count(tiling));
    size_t entries = src.type == FV_U8 ? BYTE_TABLES * BYTE_VALUES : FV_ROUND_UP(dst.width + 1, 16);
    size_t size = entries * src.channels * workers * sizeof(uint32_t);
    Job job = {src, low, high, dst.width - 2, entries, fv_stream_alloc(s, size)};
    if (!job.tables)
        return;
    memset(job.tables, 0, size);
    if (fv_for_tiles(s, tiling, histogram_tile, &job))
        add_tables(&job, dst, workers);
    fv_stream_free(s, job.tables);
}
