/* The primitives that take a list of points: the Hough transform, and biharmonic inpainting. */
#include "backend/formulas/stencils.h"
#include "cpu/kernels/kernels.h"

enum { PIECE = 4096, SERIAL_VOTES = 1 << 16 };

typedef struct {
    FvImage dst, src, points;
    FvHoughAngles angles;
    FvBiharmonicStep step;
} Job;

static const int32_t *coordinates(const Job *job, int channel)
{
    return (const int32_t *)fv_address(&job->points, 0, 0, channel);
}

static void vote_row(const void *context, FvTile *tile)
{
    const Job *job = context;
    const int32_t *xs = coordinates(job, FV_POINT_X), *ys = coordinates(job, FV_POINT_Y);
    const int count = job->points.width, width = tile->width;
    int32_t *bins = memset(fv_address(&job->dst, 0, tile->top, 0), 0, width * sizeof *bins);
    FvNormal normal = fv_normal(job->angles, tile->top);
    for (int i = 0; i < count; i++) {
        int bin = fv_bin_along(normal, xs[i], ys[i]);
        if ((unsigned)bin < (unsigned)width)
            bins[bin]++;
    }
}

void fv_cpu_hough(FvStream *s, FvImage dst, FvImage points, FvHoughAngles angles)
{
    bool serial = (double)points.width * dst.height < SERIAL_VOTES;
    fv_for_tiles(s, (FvTiling){dst.width, dst.height, dst.width, 1, 0, serial}, vote_row,
                 &(Job){.dst = dst, .points = points, .angles = angles});
}

static void step_piece(const void *context, FvTile *tile)
{
    const Job job = *(const Job *)context;
    const int32_t *xs = coordinates(&job, FV_POINT_X), *ys = coordinates(&job, FV_POINT_Y);
    for (int c = 0; c < job.dst.channels; c++)
        for (int i = tile->left; i < tile->left + tile->width; i++)
            fv_biharmonic_step_at(&job.dst, &job.src, xs[i], ys[i], c, job.step);
}

void fv_cpu_biharmonic_step(FvStream *s, FvImage dst, FvImage src, FvImage points,
                            FvBiharmonicStep step)
{
    fv_for_tiles(s, (FvTiling){points.width, 1, PIECE, 1, 0, points.width <= 2 * PIECE}, step_piece,
                 &(Job){.dst = dst, .src = src, .points = points, .step = step});
}
