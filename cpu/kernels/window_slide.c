/* Ranks in large windows. 8-bit samples go to the sliding histograms as they are. Others are sorted
 * tile by tile and dealt into 256 levels of equal size; the histograms then name the level, and a
 * short scan of that level's positions finds the exact sample. */
#include "cpu/kernels/levels.h"
#include "cpu/kernels/window.h"

enum {
    LEVELS = 256,
    LONGEST_SORTED = 256, /* a tile's side with its margins, so that a position is two bytes */
    BYTE_TILE = 320,
    DIGIT_BITS = 11,
    DIGITS = 3,
};

typedef struct {
    FvWindow window;
    size_t inputs, outputs; /* of one channel of the largest tile */
} Job;

/* One channel of a tile in ascending order. */
typedef struct {
    uint64_t *entries, *spare; /* the key, then the row and the column in a byte each */
    uint8_t *xs, *ys;
    int level_size;
} Sorted;

/* Between a float's bits and an unsigned number of the same order. */
static uint32_t to_key(uint32_t bits)
{
    return bits ^ (bits >> 31 ? UINT32_MAX : 1u << 31);
}

static uint32_t from_key(uint32_t key)
{
    return key ^ (key >> 31 ? 1u << 31 : UINT32_MAX);
}

static unsigned digit_of(uint64_t entry, int digit)
{
    return (entry >> (32 + digit * DIGIT_BITS)) & ((1u << DIGIT_BITS) - 1);
}

/* From `spare` into `entries`, as the number of digits is odd. */
static void radix_sort(const Sorted *sorted, int count)
{
    uint32_t starts[DIGITS][1 << DIGIT_BITS] = {0};
    uint64_t *from = sorted->spare, *to = sorted->entries;
    for (int i = 0; i < count; i++) {
        FV_UNROLL
        for (int d = 0; d < DIGITS; d++)
            starts[d][digit_of(from[i], d)]++;
    }
    FV_UNROLL
    for (int d = 0; d < DIGITS; d++) {
        for (uint32_t bin = 0, sum = 0; bin < 1u << DIGIT_BITS; bin++) {
            uint32_t size = starts[d][bin];
            starts[d][bin] = sum;
            sum += size;
        }
        for (int i = 0; i < count; i++)
            to[starts[d][digit_of(from[i], d)]++] = from[i];
        uint64_t *swapped = from;
        from = to;
        to = swapped;
    }
}

static void sort_into_levels(Sorted *sorted, uint8_t *levels, const FvWindow *window,
                             const FvTile *tile, int channel, const FvLevels *size)
{
    int width = size->width, count = width * size->height;
    for (int y = 0; y < size->height; y++) {
        float run[LONGEST_SORTED];
        fv_load_run(run, &window->src, tile->left - window->radius_x,
                    tile->top - window->radius_y + y, channel, width, window->border);
        for (int x = 0; x < width; x++) {
            uint32_t bits;
            memcpy(&bits, &run[x], sizeof bits);
            sorted->spare[y * width + x] = (uint64_t)to_key(bits) << 32 | (unsigned)(y << 8 | x);
        }
    }
    radix_sort(sorted, count);
    sorted->level_size = FV_DIV_UP(count, LEVELS);
    for (int i = 0, level = 0; i < count; level++)
        for (int end = FV_MIN(i + sorted->level_size, count); i < end; i++) {
            uint8_t x = (uint8_t)sorted->entries[i], y = (uint8_t)(sorted->entries[i] >> 8);
            sorted->xs[i] = x;
            sorted->ys[i] = y;
            levels[y * width + x] = (uint8_t)level;
        }
}

/* The sample in the window at (x, y) that has `ties` others of its level before it. */
FV_INLINE float find_sample(const Sorted *sorted, const FvLevels *size, int x, int y, int level,
                            int ties)
{
    for (int at = level * sorted->level_size;; at += FV_VECTOR_BYTES) {
        FvOctets dx = (FvOctets)fv_get(sorted->xs + at) - (uint8_t)x;
        FvOctets dy = (FvOctets)fv_get(sorted->ys + at) - (uint8_t)y;
        uint32_t inside = fv_byte_mask((FvOctets)((dx <= (uint8_t)(size->window_width - 1)) &
                                                  (dy <= (uint8_t)(size->window_height - 1))));
        int count = __builtin_popcount(inside);
        if (ties >= count) {
            ties -= count;
            continue;
        }
        for (; ties > 0; ties--)
            inside &= inside - 1;
        uint32_t bits = from_key((uint32_t)(sorted->entries[at + __builtin_ctz(inside)] >> 32));
        float sample;
        memcpy(&sample, &bits, sizeof sample);
        return sample;
    }
}

static FvLevels tile_levels(const FvWindow *window, const FvTile *tile, const uint8_t *levels)
{
    return (FvLevels){levels,
                      tile->width + 2 * window->radius_x,
                      tile->height + 2 * window->radius_y,
                      2 * window->radius_x + 1,
                      2 * window->radius_y + 1,
                      window->rank};
}

static void sorted_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvWindow *window = &job->window;
    Sorted sorted;
    sorted.entries = fv_take_scratch(tile, job->inputs, sizeof(uint64_t));
    sorted.spare = fv_take_scratch(tile, job->inputs, sizeof(uint64_t));
    sorted.xs = fv_take_scratch(tile, job->inputs, 1);
    sorted.ys = fv_take_scratch(tile, job->inputs, 1);
    uint8_t *levels = fv_take_scratch(tile, job->inputs, 1);
    uint8_t *found = fv_take_scratch(tile, job->outputs, 1);
    uint16_t *ties = fv_take_scratch(tile, job->outputs, sizeof *ties);
    float *results = fv_take_scratch(tile, job->outputs * window->dst.channels, sizeof *results);

    FvLevels in = tile_levels(window, tile, levels);
    float *result = results;
    for (int c = 0; c < window->dst.channels; c++) {
        sort_into_levels(&sorted, levels, window, tile, c, &in);
        fv_rank_levels(&in, found, ties, tile->scratch);
        for (int y = 0, i = 0; y < tile->height; y++)
            for (int x = 0; x < tile->width; x++, i++)
                *result++ = find_sample(&sorted, &in, x, y, found[i], ties[i]);
    }
    FvImage dst = fv_tile_view(window->dst, tile);
    fv_extend_here(dst, fv_planar(fv_retyped(dst, FV_F32), results), 0, 0, FV_BORDER_ZERO);
}

static void byte_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvWindow *window = &job->window;
    uint8_t *levels = fv_take_scratch(tile, job->inputs, 1);
    uint16_t *ties = fv_take_scratch(tile, job->outputs, sizeof *ties);
    FvImage dst = fv_tile_view(window->dst, tile);
    FvImage results =
        fv_planar(fv_retyped(dst, FV_U8), fv_take_scratch(tile, job->outputs, dst.channels));

    FvLevels in = tile_levels(window, tile, levels);
    for (int c = 0; c < dst.channels; c++) {
        fv_extend_here(fv_planar(fv_shape(in.width, in.height, 1, FV_U8), levels),
                       fv_channel(window->src, c), window->radius_x - tile->left,
                       window->radius_y - tile->top, window->border);
        fv_rank_levels(&in, fv_address(&results, 0, 0, c), ties, tile->scratch);
    }
    fv_extend_here(dst, results, 0, 0, FV_BORDER_ZERO);
}

/* Small tiles make levels short, and large ones spend less on their margins. */
static int tile_side(int length, int radius, bool sorts)
{
    return FV_MIN(length, sorts ? FV_MIN(64 + 4 * radius, LONGEST_SORTED - 2 * radius) : BYTE_TILE);
}

void fv_window_slide(FvStream *s, FvWindow window)
{
    bool sorts = window.src.type != FV_U8;
    FvTiling tiling = {
        .width = window.dst.width,
        .height = window.dst.height,
        .tile_width = tile_side(window.dst.width, window.radius_x, sorts),
        .tile_height = tile_side(window.dst.height, window.radius_y, sorts),
    };
    int width = tiling.tile_width + 2 * window.radius_x;
    Job job = {window, fv_scratch_size(width, tiling.tile_height + 2 * window.radius_y),
               fv_scratch_size(tiling.tile_width, tiling.tile_height)};
    size_t channels = window.dst.channels;
    size_t for_input = sorts ? 2 * sizeof(uint64_t) + 3 : 1;
    size_t for_output = sizeof(uint16_t) + (sorts ? 1 + channels * sizeof(float) : channels);
    tiling.scratch = job.inputs * for_input + job.outputs * for_output +
                     fv_scratch_size(fv_levels_scratch(width), 1);
    fv_for_tiles(s, tiling, sorts ? sorted_tile : byte_tile, &job);
}
