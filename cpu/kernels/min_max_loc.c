/* Each tile finds its own two keys, and joins them to the image's with atomics. */
#include "backend/formulas/min_max_loc.h"

#include "cpu/kernels/kernels.h"

enum { RUN = 1024 };

typedef struct {
    FvImage src;
    uint64_t *keys;
} Job;

static void search_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    float spare[RUN];
    uint64_t own[FV_EXTREMES] = {0};
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        const float *run =
            fv_view_run(spare, &job->src, tile->left, y, 0, tile->width, FV_BORDER_ZERO);
        uint32_t first = (uint32_t)y * (uint32_t)job->src.width + (uint32_t)tile->left;
        for (int row = 0; row < FV_EXTREMES; row++)
            for (int i = 0; i < tile->width; i++)
                own[row] = FV_MAX(own[row], fv_extreme_key(row, run[i], first + (uint32_t)i));
    }
    for (int row = 0; row < FV_EXTREMES; row++) {
        uint64_t seen = 0;
        while (seen < own[row] &&
               !__atomic_compare_exchange_n(&job->keys[row], &seen, own[row], true,
                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
    }
}

void fv_cpu_min_max_loc(FvStream *s, FvImage dst, FvImage src)
{
    uint64_t keys[FV_EXTREMES] = {0};
    Job job = {src, keys};
    fv_for_tiles(s, fv_light_tiling(src, RUN, fv_lies_across_rows(src)), search_tile, &job);
    for (int row = 0; row < FV_EXTREMES; row++)
        fv_write_extreme(dst.data, row, keys[row], src.width);
}
