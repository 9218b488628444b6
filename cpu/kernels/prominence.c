#include "backend/formulas/prominence.h"
#include "cpu/kernels/kernels.h"

enum { RUN = 1 << 15 };

typedef struct {
    FvMinMaxTree tree;
    float *dst;
    int level;
} Job;

static void gather_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    for (int i = tile->left; i < tile->left + tile->width; i++)
        fv_gather_range(&job->tree, job->level, i);
}

static void mark_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    for (int i = tile->left; i < tile->left + tile->width; i++)
        fv_mark_peak(job->dst, &job->tree, i);
}

void fv_cpu_prominence(FvStream *s, FvImage dst, FvImage src)
{
    Job job = {fv_range_tree(src), dst.data, 0};
    job.tree.ranges = fv_stream_alloc(s, (job.tree.range_count + 1) * sizeof(FvMinMax));
    for (job.level = 1; job.level < job.tree.level_count; job.level++) {
        FvImage level = fv_resized(src, job.tree.lengths[job.level], 1);
        fv_for_tiles(s, fv_light_tiling(level, RUN, false), gather_tile, &job);
    }
    memset(dst.data, 0, fv_image_bytes(dst));
    fv_for_tiles(s, fv_light_tiling(src, RUN, false), mark_tile, &job);
    fv_stream_free(s, job.tree.ranges);
}
