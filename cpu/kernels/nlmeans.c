/* Non-local means. A tile and its margins go into scratch as floats. For each offset, the squared
 * differences are summed along each row, and those rows down the patch. */
#include "cpu/kernels/elementary.h"
#include "cpu/kernels/kernels.h"
#include "cpu/kernels/sums.h"

enum { RUN = 128, ROWS = 32, SIDE = 2 * FV_MAX_NLMEANS_PATCH + 1, SPARE = 16 };

/* Weights are at least exp of this, which keeps the arithmetic clear of denormals. */
#define LEAST_EXPONENT (-60.0f)

static const float ones[SIDE] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

typedef struct {
    FvImage dst, src;
    FvNlmeans window;
    float by_sum, allowance; /* give the weight's logarithm from a patch's squares */
} Job;

typedef struct {
    _Alignas(64) float sums[ROWS][FV_MAX_BILATERAL_CHANNELS + 1][RUN]; /* the weights come last */
    float across[ROWS + SIDE][RUN];
    float *rows[ROWS + SIDE];
    FvImage stage;
    int width, height; /* the width is rounded up */
} Work;

static void sum_squares(float *across, const Work *w, const float *row, ptrdiff_t offset, int side)
{
    _Alignas(64) float squares[RUN + SPARE];
    const ptrdiff_t plane = w->stage.c_stride, end = plane * w->stage.channels;
    for (int i = 0; i < w->width + side - 1; i += FV_LANES) {
        FvFloats sum = {0};
        for (const float *at = row + i; at < row + end; at += plane) {
            FvFloats change = fv_get(at + offset) - fv_get(at);
            sum += change * change;
        }
        fv_put(squares + i, sum);
    }
    fv_sum_along(across, squares, ones, side, w->width);
}

static void add_offset(const Job *job, Work *w, ptrdiff_t offset)
{
    const int radius = job->window.radius, patch = job->window.patch, side = 2 * patch + 1;
    const int channels = w->stage.channels, width = w->width;
    for (int y = 0; y < w->height + side - 1; y++)
        sum_squares(w->across[y], w, (float *)fv_address(&w->stage, radius, radius + y, 0), offset,
                    side);
    for (int y = 0; y < w->height; y++) {
        _Alignas(64) float exponents[RUN], weights[RUN];
        fv_sum_down(exponents, w->rows + y, 0, ones, side, width);
        for (int i = 0; i < width; i += FV_LANES) {
            FvFloats exponent = fv_get(exponents + i) * job->by_sum + job->allowance;
            fv_put(exponents + i,
                   fv_lesser(fv_splat(0), fv_larger(fv_splat(LEAST_EXPONENT), exponent)));
        }
        fv_exp_run(weights, exponents, width);
        for (int c = 0; c <= channels; c++) {
            float *sum = w->sums[y][c];
            const float *samples =
                (float *)fv_address(&w->stage, radius + patch, radius + patch + y, c % channels);
            for (int i = 0; i < width; i += FV_LANES) {
                FvFloats sample = c < channels ? fv_get(samples + offset + i) : fv_splat(1);
                fv_put(sum + i, fv_get(sum + i) + fv_get(weights + i) * sample);
            }
        }
    }
}

static FvImage stage_shape(const Job *job, int width, int height)
{
    return fv_shape(width + 2 * job->window.radius + SPARE,
                    height + 2 * (job->window.radius + job->window.patch), job->src.channels,
                    FV_F32);
}

static void nlmeans_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const int radius = job->window.radius, margin = radius + job->window.patch;
    Work *w = fv_take_scratch(tile, 1, sizeof *w);
    w->width = FV_ROUND_UP(tile->width, FV_STRIP);
    w->height = tile->height;
    w->stage = fv_planar(stage_shape(job, w->width, w->height), tile->scratch);
    memset(w->sums, 0, sizeof w->sums);
    for (int y = 0; y < FV_COUNT(w->rows); y++)
        w->rows[y] = w->across[y];
    fv_extend_here(w->stage, job->src, margin - tile->left, margin - tile->top, job->window.border);

    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
            add_offset(job, w, dy * w->stage.y_stride + dx);
    for (int y = 0; y < tile->height; y++) {
        for (int c = 0; c < job->src.channels; c++)
            for (int i = 0; i < tile->width; i++)
                w->sums[y][c][i] /= w->sums[y][job->src.channels][i];
        fv_store_runs(&job->dst, tile->left, tile->top + y, (const float *)w->sums[y], RUN,
                      tile->width);
    }
}

void fv_cpu_nlmeans(FvStream *s, FvImage dst, FvImage src, FvNlmeans window)
{
    double side = 2.0 * window.patch + 1, falloff = 1 / ((double)window.h * window.h);
    Job job = {dst, src, window, (float)(-falloff / (side * side * src.channels)),
               (float)(2 * falloff * window.sigma * window.sigma)};
    size_t scratch = fv_scratch_size(1, sizeof(Work)) +
                     fv_scratch_size(fv_sample_count(stage_shape(&job, RUN, ROWS)), sizeof(float));
    fv_for_tiles(s, (FvTiling){dst.width, dst.height, RUN, ROWS, scratch, false}, nlmeans_tile,
                 &job);
}
