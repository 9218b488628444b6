/* A tile gathers pixels for as long as their label stays the same, and then joins them to the table
 * with atomics. The table holds integers until the end. */
#include "backend/formulas/region_stats.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 256 };

typedef struct {
    FvImage dst, labels, values;
    double unit;
    int z; /* of the plane that `labels` and `values` begin with */
} Job;

static void join(const Job *job, int label, const FvRegionStats *stats)
{
    for (int row = 0; label && row < job->dst.height; row++) {
        uint64_t *total = (uint64_t *)fv_address(&job->dst, label, row, 0), own = stats->rows[row];
        if (fv_region_adds(row)) {
            __atomic_fetch_add(total, own, __ATOMIC_RELAXED);
            continue;
        }
        uint64_t seen = __atomic_load_n(total, __ATOMIC_RELAXED);
        while (seen < own && !__atomic_compare_exchange_n(total, &seen, own, true, __ATOMIC_RELAXED,
                                                          __ATOMIC_RELAXED))
            continue;
    }
}

static void gather_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const double per_unit = 1 / job->unit;
    float values[RUN] = {0};
    FvRegionStats stats = {0};
    int held = 0;
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        const int32_t *labels = (const int32_t *)fv_address(&job->labels, tile->left, y, 0);
        if (job->values.channels)
            fv_load_run(values, &job->values, tile->left, y, 0, tile->width, FV_BORDER_ZERO);
        for (int i = 0; i < tile->width; i++) {
            int label = labels[i * job->labels.x_stride];
            if (label <= 0 || label >= job->dst.width)
                continue;
            if (label != held) {
                join(job, held, &stats);
                stats = (FvRegionStats){0};
                held = label;
            }
            fv_region_pixel(&stats, tile->left + i, y, values[i], per_unit);
            if (job->dst.height > FV_REGION_RIGHT)
                fv_region_shape(&stats, &job->labels, tile->left + i, y, job->z, label);
        }
    }
    join(job, held, &stats);
}

static void finish_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    for (int row = tile->top; row < tile->top + tile->height; row++)
        for (int i = 0; i < tile->width; i++) {
            uint8_t *cell = fv_address(&job->dst, tile->left + i, row, 0);
            uint64_t total;
            memcpy(&total, cell, sizeof total);
            double result = fv_region_result(row, total, job->unit);
            memcpy(cell, &result, sizeof result);
        }
}

void fv_cpu_region_stats(FvStream *s, FvImage dst, FvImage labels, FvImage values, double unit)
{
    Job job = {dst, labels, values, unit, 0};
    memset(dst.data, 0, fv_image_bytes(dst));
    for (; job.z < labels.depth; job.z++) {
        job.labels.data = fv_plane(labels, job.z).data;
        job.values = values.channels ? fv_plane(values, job.z) : values;
        FvTiling tiling = fv_light_tiling(fv_plane(labels, 0), RUN, fv_lies_across_rows(labels));
        if (!fv_for_tiles(s, tiling, gather_tile, &job))
            return;
    }
    fv_for_tiles(s, fv_light_tiling(dst, 16 * RUN, false), finish_tile, &job);
}
