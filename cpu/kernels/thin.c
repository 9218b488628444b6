/* Thins a packed mask by the tiles of backend/formulas/thinning.h, from one plane into another and
 * back. */
#include "backend/formulas/thinning.h"
#include "cpu/kernels/kernels.h"

enum { RUN = 1024 };

typedef struct {
    FvImage dst, src;
    FvBitPlane from, to;
    int rounds;
    bool *changed;
    FvStableTiles stable;
} Job;

static uint32_t *words_at(FvBitPlane plane, int x, int y)
{
    return plane.words + (ptrdiff_t)y * plane.across + x / 32;
}

static void pack_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    float run[RUN] = {0};
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        fv_load_run(run, &job->src, tile->left, y, 0, tile->width, FV_BORDER_ZERO);
        for (int left = 0; left < tile->width; left += 32) {
            uint32_t word = 0;
            for (int bit = 0; bit < 32; bit++)
                word |= (uint32_t)(run[left + bit] != 0) << bit;
            *words_at(job->from, tile->left + left, y) = word;
        }
    }
}

static void unpack_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    float run[RUN];
    for (int y = tile->top; y < tile->top + tile->height; y++) {
        const uint32_t *words = words_at(job->from, tile->left, y);
        for (int i = 0; i < tile->width; i++)
            run[i] = (float)(words[i / 32] >> i % 32 & 1);
        fv_store_runs(&job->dst, tile->left, y, run, 0, tile->width);
    }
}

/* Both have an empty row at each end. Returns the columns that changed. */
FV_INLINE uint64_t peel(uint64_t *restrict to, const uint64_t *restrict from, bool second_pass)
{
    uint64_t changes = 0;
    for (int y = 1; y <= FV_THIN_ROWS; y++) {
        to[y] = fv_thinned(from[y - 1], from[y], from[y + 1], second_pass);
        changes |= to[y] ^ from[y];
    }
    return changes;
}

/* Returns whether it changed anything. */
static bool thin_column(const Job *job, int column, int top, int height)
{
    uint64_t rows[FV_THIN_ROWS + 2] = {0}, between[FV_THIN_ROWS + 2] = {0}, changes = 0;
    for (int y = 0; y < FV_THIN_ROWS; y++)
        changes |= rows[y + 1] = fv_word_with_margins(job->from, column, top + y - FV_THIN_MARGIN);
    for (int round = 0; changes && round < job->rounds; round++) {
        changes = peel(between, rows, false);
        changes |= peel(rows, between, true);
    }
    changes = 0;
    for (int y = 0; y < height; y++) {
        uint32_t word = (uint32_t)(rows[y + 1 + FV_THIN_MARGIN] >> FV_THIN_MARGIN);
        changes |= word ^ *words_at(job->from, 32 * column, top + y);
        *words_at(job->to, 32 * column, top + y) = word;
    }
    return changes != 0;
}

static void thin_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    int row = tile->top / FV_THIN_OWN_ROWS;
    for (int column = tile->left; column < tile->left + tile->width; column++) {
        bool changed = fv_may_change(job->stable, column, row) &&
                       thin_column(job, column, tile->top, tile->height);
        job->stable.now[(size_t)row * job->stable.across + column] = !changed;
        if (changed)
            __atomic_store_n(job->changed, true, __ATOMIC_RELAXED);
    }
}

void fv_cpu_thin(FvStream *s, FvImage dst, FvImage src, int rounds)
{
    int across = FV_DIV_UP(src.width, 32), down = FV_DIV_UP(src.height, FV_THIN_OWN_ROWS);
    size_t count = (size_t)across * src.height, tile_count = (size_t)across * down;
    uint32_t *words = fv_stream_alloc(s, 2 * (count * sizeof *words + tile_count));
    if (!words)
        return;
    bool changed = true, *stable = memset(words + 2 * count, 0, tile_count);
    Job job = {dst,
               src,
               {words, across, src.height},
               {words + count, across, src.height},
               0,
               &changed,
               {stable, stable + tile_count, across, down}};
    FvTiling light = fv_light_tiling(src, RUN, false);
    FvTiling tiles = {across, src.height, 32, FV_THIN_OWN_ROWS, 0, light.serial};
    fv_for_tiles(s, light, pack_tile, &job);
    for (; changed && rounds > 0; rounds -= job.rounds) {
        changed = false;
        job.rounds = FV_MIN(rounds, FV_THIN_ROUNDS);
        fv_for_tiles(s, tiles, thin_tile, &job);
        FvBitPlane newer = job.to;
        job.to = job.from;
        job.from = newer;
        job.stable = (FvStableTiles){job.stable.now, job.stable.before, across, down};
    }
    fv_for_tiles(s, light, unpack_tile, &job);
    fv_stream_free(s, words);
}
