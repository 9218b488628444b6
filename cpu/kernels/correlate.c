/* A strip moves down the image, and each source row is added to every unfinished row of results
 * that it bears on, a few at a time so that they share its loads. Multiply-adds bound the speed. */
#include "cpu/kernels/kernels.h"

enum { ROWS = 3, VECTORS = 4, TERMS_BETWEEN_CHECKS = 1 << 16 };

typedef struct {
    FvImage dst, src, kernel; /* the kernel's rows are gapless */
    int origin_x, origin_y;
    FvBorder border;
    int ring_rows;
    ptrdiff_t pitch; /* between the channels of a row in the ring */
} Correlate;

/* Unfinished results, and the row of the kernel that the present source row meets them with. */
typedef struct {
    float *sums;
    const float *weights;
    bool is_new;
} Target;

FV_INLINE void add_block(const Target *targets, int rows, const float *run, int taps, ptrdiff_t x)
{
    FvFloats sums[ROWS][VECTORS];
    FV_UNROLL
    for (int i = 0; i < rows * VECTORS; i++) {
        const Target *target = &targets[i / VECTORS];
        ptrdiff_t v = i % VECTORS;
        sums[i / VECTORS][v] =
            target->is_new ? fv_splat(0) : fv_get(target->sums + x + v * FV_LANES);
    }
    for (int k = 0; k < taps; k++) {
        FV_UNROLL
        for (ptrdiff_t v = 0; v < VECTORS; v++) {
            FvFloats samples = fv_in_register(fv_get(run + x + k + v * FV_LANES));
            FV_UNROLL
            for (int r = 0; r < rows; r++)
                sums[r][v] += targets[r].weights[k] * samples;
        }
    }
    FV_UNROLL
    for (ptrdiff_t i = 0; i < (ptrdiff_t)rows * VECTORS; i++)
        fv_put(targets[i / VECTORS].sums + x + i % VECTORS * FV_LANES,
               sums[i / VECTORS][i % VECTORS]);
}

FV_INLINE void add_rows(const Target *targets, int rows, const float *run, int taps, int count)
{
    Target held[ROWS]; /* a copy, which the stores cannot alias */
    memcpy(held, targets, (size_t)rows * sizeof *held);
    for (int x = 0; x < count; x += VECTORS * FV_LANES)
        add_block(held, rows, run, taps, x);
}

static float *ring_row(const Correlate *job, float *ring, int row)
{
    return ring + (ptrdiff_t)(row % job->ring_rows) * job->dst.channels * job->pitch;
}

/* `at` counts source rows from the first that the tile reads. */
static void spread_run(const Correlate *job, const FvTile *tile, float *ring, const float *run,
                       int at)
{
    int end = FV_MIN(at + 1, tile->height), taps = job->kernel.width;
    int count = FV_ROUND_UP(tile->width, FV_STRIP);
    for (int row = FV_MAX(at + 1 - job->kernel.height, 0); row < end;) {
        Target targets[ROWS];
        int rows = end - row == ROWS + 1 ? 2 : FV_MIN(end - row, ROWS);
        for (int r = 0; r < rows; r++, row++)
            targets[r] =
                (Target){ring_row(job, ring, row),
                         (const float *)fv_address(&job->kernel, 0, at - row, 0), at == row};
        if (rows == 3)
            add_rows(targets, 3, run, taps, count);
        else if (rows == 2)
            add_rows(targets, 2, run, taps, count);
        else
            add_rows(targets, 1, run, taps, count);
    }
}

static void correlate_tile(const void *context, FvTile *tile)
{
    const Correlate *job = context;
    float *spare = fv_take_scratch(tile, job->pitch + job->kernel.width, sizeof(float));
    float *ring = (float *)tile->scratch;
    int length = FV_ROUND_UP(tile->width, FV_STRIP) + job->kernel.width - 1;
    int rows_between_checks = FV_DIV_UP(TERMS_BETWEEN_CHECKS, (int)fv_pixel_count(job->kernel));
    for (int at = 0; at < tile->height + job->kernel.height - 1; at++) {
        if ((at + 1) % rows_between_checks == 0 && !fv_tile_alive(tile))
            return;
        for (int c = 0; c < job->dst.channels; c++) {
            const float *run = fv_view_run(spare, &job->src, tile->left - job->origin_x,
                                           tile->top + at - job->origin_y, c, length, job->border);
            spread_run(job, tile, ring + c * job->pitch, run, at);
        }
        int finished = at + 1 - job->kernel.height;
        if (finished >= 0)
            fv_store_runs(&job->dst, tile->left, tile->top + finished,
                          ring_row(job, ring, finished), job->pitch, tile->width);
    }
}

void fv_cpu_correlate(FvStream *s, FvImage dst, FvImage src, FvImage kernel, int origin_x,
                      int origin_y, FvBorder border)
{
    Correlate job = {dst, src, kernel, origin_x, origin_y, border, 0, 0};
    void *copy = NULL;
    if (kernel.x_stride != 1 && kernel.width > 1) {
        copy = fv_stream_alloc(s, fv_image_bytes(kernel));
        if (!copy)
            return;
        job.kernel = fv_planar(kernel, copy);
        fv_cpu_extend(s, job.kernel, kernel, 0, 0, FV_BORDER_ZERO);
    }
    /* Rows that two tiles read cost only their loading, so tiles can be short. */
    FvTiling tiling = fv_strip_tiling(dst, kernel.height * dst.channels, 1);
    tiling.serial = fv_sample_count(dst) * (16 + fv_pixel_count(kernel)) <= 1 << 20;
    job.ring_rows = FV_MIN(kernel.height, tiling.tile_height);
    job.pitch = tiling.tile_width + 16;
    tiling.scratch =
        fv_scratch_size(job.pitch + kernel.width, sizeof(float)) +
        fv_scratch_size((size_t)job.pitch * dst.channels * job.ring_rows, sizeof(float));
    fv_for_tiles(s, tiling, correlate_tile, &job);
    fv_stream_free(s, copy);
}
