/* The bilateral filter. A tile and its margins go into scratch as floats. Each row of results then
 * takes the window's positions one at a time, a vector of pixels at once. It sums differences from
 * the center, so a flat area stays exactly as it is. */
#include "cpu/kernels/elementary.h"
#include "cpu/kernels/kernels.h"

enum { RUN = 256, ROWS = 32 };

/* Weights under exp of this count as 0, which keeps the arithmetic clear of denormals. */
#define LEAST_EXPONENT (-60.0f)

typedef struct {
    FvImage dst, src;
    FvBilateral window;
} Job;

typedef struct {
    _Alignas(64) float changes[FV_MAX_BILATERAL_CHANNELS][RUN];
    float weights[RUN];
} Sums;

static void add_neighbors(Sums *sums, const FvImage *stage, const float *centers, ptrdiff_t offset,
                          float nearness, float falloff, int count)
{
    _Alignas(64) float exponents[RUN], weights[RUN];
    const FvFloats least = fv_splat(LEAST_EXPONENT), zero = {0};
    const ptrdiff_t plane = stage->c_stride;
    const int channels = stage->channels;
    for (int i = 0; i < count; i += FV_LANES) {
        FvFloats squares = zero;
        for (const float *at = centers + i; at < centers + channels * plane; at += plane) {
            FvFloats change = fv_get(at + offset) - fv_get(at);
            squares += change * change;
        }
        fv_put(exponents + i, fv_larger(least, squares * falloff + nearness));
    }
    fv_exp_run(weights, exponents, count);
    for (int i = 0; i < count; i += FV_LANES) {
        FvFloats weight = fv_blend(fv_get(exponents + i) == least, zero, fv_get(weights + i));
        fv_put(sums->weights + i, fv_get(sums->weights + i) + weight);
        for (int c = 0; c < channels; c++) {
            const float *at = centers + c * plane + i;
            float *sum = sums->changes[c] + i;
            fv_put(sum, fv_get(sum) + weight * (fv_get(at + offset) - fv_get(at)));
        }
    }
}

static FvImage stage_shape(const Job *job, int width, int height)
{
    return fv_shape(FV_ROUND_UP(width, FV_LANES) + 2 * job->window.radius_x,
                    height + 2 * job->window.radius_y, job->src.channels, FV_F32);
}

static void bilateral_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvBilateral w = job->window;
    const float by_position = -0.5f / (w.sigma * w.sigma), by_color = -0.5f / (w.range * w.range);
    FvImage stage = fv_planar(stage_shape(job, tile->width, tile->height), tile->scratch);
    fv_extend_here(stage, job->src, w.radius_x - tile->left, w.radius_y - tile->top, w.border);

    for (int y = 0; y < tile->height && fv_tile_alive(tile); y++) {
        const float *centers = (const float *)fv_address(&stage, w.radius_x, w.radius_y + y, 0);
        Sums sums = {0};
        for (int dy = -w.radius_y; dy <= w.radius_y; dy++)
            for (int dx = -w.radius_x; dx <= w.radius_x; dx++)
                add_neighbors(&sums, &stage, centers, dy * stage.y_stride + dx,
                              (float)(dx * dx + dy * dy) * by_position, by_color, tile->width);
        for (int c = 0; c < stage.channels; c++)
            for (int i = 0; i < tile->width; i++)
                sums.changes[c][i] =
                    centers[c * stage.c_stride + i] + sums.changes[c][i] / sums.weights[i];
        fv_store_runs(&job->dst, tile->left, tile->top + y, (const float *)sums.changes, RUN,
                      tile->width);
    }
}

void fv_cpu_bilateral(FvStream *s, FvImage dst, FvImage src, FvBilateral window)
{
    Job job = {dst, src, window};
    size_t scratch = fv_scratch_size(fv_sample_count(stage_shape(&job, RUN, ROWS)), sizeof(float));
    fv_for_tiles(s, (FvTiling){dst.width, dst.height, RUN, ROWS, scratch, false}, bilateral_tile,
                 &job);
}
