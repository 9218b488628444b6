/* Pixel by pixel, in tiles so narrow that what they read stays in the cache at any angle. */
#include "backend/formulas/warp.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 128 };

typedef struct {
    FvImage dst, src;
    FvWarp warp;
} Job;

/* The positions of a run of pixels, before the matrix. */
typedef struct {
    double x[RUN], y[RUN];
    int count;
} Positions;

static void find_positions(const FvImage *image, Positions *positions, int left, int y)
{
    float xs[RUN], ys[RUN];
    if (image->channels) {
        fv_load_run(xs, image, left, y, 0, positions->count, FV_BORDER_ZERO);
        fv_load_run(ys, image, left, y, 1, positions->count, FV_BORDER_ZERO);
    }
    for (int i = 0; i < positions->count; i++) {
        positions->x[i] = image->channels ? (double)xs[i] : left + i;
        positions->y[i] = image->channels ? (double)ys[i] : y;
    }
}

FV_INLINE float sample_at(const FvImage *src, FvType type, int x, int y, int channel)
{
    ptrdiff_t at = x * src->x_stride + y * src->y_stride + channel * src->c_stride;
    return type == FV_U8    ? fv_from_u8(((const uint8_t *)src->data)[at])
           : type == FV_U16 ? fv_from_u16(((const uint16_t *)src->data)[at])
           : type == FV_I32 ? (float)((const int32_t *)src->data)[at]
                            : ((const float *)src->data)[at];
}

FV_INLINE void interpolate(const Job *job, float *restrict runs, const Positions *positions,
                           FvType type, int taps)
{
    const FvImage *src = &job->src, *fill = &job->warp.fill;
    for (int i = 0; i < positions->count; i++) {
        FvStencil at = fv_stencil(&job->warp, src, positions->x[i], positions->y[i], taps);
        for (int c = 0; c < src->channels; c++) {
            float sum = 0, outside = sample_at(fill, FV_F32, 0, 0, c);
            for (int j = 0; j < taps; j++) {
                float row = 0;
                for (int k = 0; k < taps; k++) {
                    int x = at.x.index[k], y = at.y.index[j];
                    row += at.x.weight[k] * ((x | y) < 0 ? outside : sample_at(src, type, x, y, c));
                }
                sum += at.y.weight[j] * row;
            }
            runs[c * RUN + i] = sum;
        }
    }
}

FV_INLINE void interpolate_by(const Job *job, float *runs, const Positions *positions, int taps)
{
    if (job->src.type == FV_U8)
        interpolate(job, runs, positions, FV_U8, taps);
    else if (job->src.type == FV_F32)
        interpolate(job, runs, positions, FV_F32, taps);
    else
        interpolate(job, runs, positions, job->src.type, taps);
}

static void pick_labels(const Job *job, const Positions *positions, int left, int row)
{
    for (int i = 0; i < positions->count; i++) {
        FvStencil at = fv_stencil(&job->warp, &job->src, positions->x[i], positions->y[i], 1);
        int x = at.x.index[0], y = at.y.index[0];
        for (int c = 0; c < job->dst.channels; c++)
            *(int32_t *)fv_address(&job->dst, left + i, row, c) =
                (x | y) < 0 ? 0 : *(const int32_t *)fv_address(&job->src, x, y, c);
    }
}

static void warp_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    _Alignas(64) float runs[FV_MAX_CHANNELS * RUN];
    Positions positions = {.count = tile->width};
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        find_positions(&job->warp.coordinates, &positions, tile->left, y);
        if (job->dst.type == FV_I32) {
            pick_labels(job, &positions, tile->left, y);
            continue;
        }
        if (job->warp.filter == FV_FILTER_POINT)
            interpolate_by(job, runs, &positions, 1);
        else if (job->warp.filter == FV_FILTER_LINEAR)
            interpolate_by(job, runs, &positions, 2);
        else
            interpolate_by(job, runs, &positions, FV_WARP_TAPS);
        fv_store_runs(&job->dst, tile->left, y, runs, RUN, tile->width);
    }
}

void fv_cpu_warp(FvStream *s, FvImage dst, FvImage src, const FvWarp *warp)
{
    Job job = {dst, src, *warp};
    fv_for_tiles(s, fv_light_tiling(dst, RUN, false), warp_tile, &job);
}
