/* Marching squares. The threads mark each pixel's cracks. Then one goes through them in raster
 * order, and walks the loop of each that is still marked. */
#include "backend/formulas/contours.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 4096 };

typedef struct {
    const FvContours *outlining;
    uint8_t *cracks;
    size_t *count;
} Job;

static uint8_t *cracks_at(const Job *job, int x, int y)
{
    return job->cracks + (ptrdiff_t)y * job->outlining->labels.width + x;
}

static void mark_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvImage labels = job->outlining->labels;
    size_t count = 0;
    for (int y = tile->top; y < tile->top + tile->height; y++)
        for (int x = tile->left; x < tile->left + tile->width; x++) {
            unsigned cracks = fv_cracks_of(&labels, x, y);
            *cracks_at(job, x, y) = (uint8_t)cracks;
            count += __builtin_popcount(cracks);
        }
    __atomic_fetch_add(job->count, count, __ATOMIC_RELAXED);
}

/* Returns how many points it wrote. */
static int walk(const Job *job, FvCrack at, double *points)
{
    ptrdiff_t length = 0;
    while (*cracks_at(job, at.x, at.y) >> at.side & 1) {
        *cracks_at(job, at.x, at.y) ^= 1 << at.side;
        int turn = fv_turn(job->outlining, at, 1);
        if (fv_is_vertex(job->outlining, at, turn))
            fv_write_vertex(points + 2 * length++, job->outlining, at);
        at = fv_next_crack(at, turn);
    }
    return (int)length;
}

void fv_cpu_trace_contours(FvStream *s, FvImage polygons, FvImage points, FvImage counts,
                           const FvContours *outlining)
{
    FvImage labels = outlining->labels;
    size_t cracks = 0;
    Job job = {outlining, fv_stream_alloc(s, fv_pixel_count(labels)), &cracks};
    fv_for_tiles(s, fv_light_tiling(labels, RUN, fv_lies_across_rows(labels)), mark_tile, &job);

    int loops = 0, start = 0;
    for (int y = 0; cracks <= (size_t)points.width && y < labels.height && fv_stream_alive(s); y++)
        for (int x = 0; x < labels.width; x++)
            while (*cracks_at(&job, x, y)) {
                FvCrack first = {x, y, __builtin_ctz(*cracks_at(&job, x, y))};
                int length = walk(&job, first, (double *)fv_address(&points, start, 0, 0));
                fv_write_polygon((double *)fv_address(&polygons, loops++, 0, 0), outlining, first,
                                 start, length);
                start += length;
            }
    double *found = counts.data;
    found[FV_CONTOUR_CRACKS] = (double)cracks;
    found[FV_CONTOUR_POLYGONS] = loops;
    found[FV_CONTOUR_POINTS] = start;
    fv_stream_free(s, job.cracks);
}
