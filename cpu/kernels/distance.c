/* The distance transform. Meijster's method. Two sweeps give each pixel its gap to the nearest zero
 * in its column. In a row each column then stands for a parabola, and the squared distance is their
 * lower envelope. */
#include "cpu/kernels/kernels.h"

enum { STRIP = 256, FAR = 1 << 30 /* the gap in a column that has no zero */ };

typedef struct {
    FvImage dst, src;
    int *gaps;
} Job;

static void sweep_columns(const void *context, FvTile *tile)
{
    const Job *job = context;
    const ptrdiff_t pitch = job->src.width;
    float run[STRIP];
    for (int y = 0; y < tile->height; y++) {
        int *gaps = job->gaps + y * pitch + tile->left;
        fv_load_run(run, &job->src, tile->left, y, 0, tile->width, FV_BORDER_ZERO);
        for (int i = 0; i < tile->width; i++)
            gaps[i] = run[i] == 0 ? 0 : y == 0 ? FAR : FV_MIN(gaps[i - pitch] + 1, FAR);
    }
    for (int y = tile->height - 2; y >= 0; y--) {
        int *gaps = job->gaps + y * pitch + tile->left;
        for (int i = 0; i < tile->width; i++)
            gaps[i] = FV_MIN(gaps[i], gaps[i + pitch] + 1);
    }
}

static int64_t squared_distance(const int *gaps, int column, int x)
{
    return (int64_t)(x - column) * (x - column) + (int64_t)gaps[column] * gaps[column];
}

/* The column that is nearest from `start` on. */
typedef struct {
    int column, start;
} Piece;

/* Returns how many pieces the envelope has. */
static int find_envelope(Piece *pieces, const int *gaps, int width)
{
    int count = 0;
    for (int column = 0; column < width; column++) {
        if (gaps[column] == FAR)
            continue;
        int64_t start = 0;
        for (; count > 0; count--) {
            Piece last = pieces[count - 1];
            int64_t excess = squared_distance(gaps, column, last.start) -
                             squared_distance(gaps, last.column, last.start);
            if (excess >= 0) {
                start = last.start + 1 + excess / (2 * (int64_t)(column - last.column));
                break;
            }
        }
        if (start < width)
            pieces[count++] = (Piece){column, (int)start};
    }
    return count;
}

static void search_rows(const void *context, FvTile *tile)
{
    const Job *job = context;
    Piece *pieces = fv_take_scratch(tile, tile->width, sizeof *pieces);
    float *run = fv_take_scratch(tile, tile->width, sizeof *run);
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        const int *gaps = job->gaps + (ptrdiff_t)y * tile->width;
        int last = find_envelope(pieces, gaps, tile->width) - 1;
        for (int x = tile->width - 1; x >= 0; x--) {
            last -= last > 0 && x < pieces[last].start;
            run[x] =
                last < 0 ? INFINITY : sqrtf((float)squared_distance(gaps, pieces[last].column, x));
        }
        fv_store_runs(&job->dst, 0, y, run, 0, tile->width);
    }
}

void fv_cpu_distance(FvStream *s, FvImage dst, FvImage src)
{
    Job job = {dst, src, fv_stream_alloc(s, fv_pixel_count(src) * sizeof(int))};
    FvTiling rows = fv_light_tiling(src, src.width, false);
    rows.scratch =
        fv_scratch_size(src.width, sizeof(Piece)) + fv_scratch_size(src.width, sizeof(float));
    FvTiling columns = {src.width, src.height, STRIP, src.height, 0, rows.serial};
    if (fv_for_tiles(s, columns, sweep_columns, &job))
        fv_for_tiles(s, rows, search_rows, &job);
    fv_stream_free(s, job.gaps);
}
