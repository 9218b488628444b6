#include "backend/formulas/envelope.h"

#include "cpu/kernels/kernels.h"

enum { LINES_A_TILE = 64 };

typedef struct {
    FvImage image;
    double step;
} Job;

static void take_lines(const void *context, FvTile *tile)
{
    const Job *job = context;
    FvParabola *stack = fv_take_scratch(tile, job->image.height, sizeof *stack);
    for (int x = tile->left; x < tile->left + tile->width; x++)
        fv_envelope_of_line(&job->image, (size_t)tile->top * job->image.width + x, job->step, stack,
                            1);
}

void fv_cpu_lower_envelope(FvStream *s, FvImage image, double step)
{
    FvTiling tiling = {image.width,
                       image.depth,
                       LINES_A_TILE,
                       1,
                       fv_scratch_size(image.height, sizeof(FvParabola)),
                       false};
    fv_for_tiles(s, tiling, take_lines, &(Job){image, step});
}
