/* Any rank in any window. 8-bit samples are ranked as they are. Others are sorted tile by tile and
 * dealt into 256 levels of equal size; ranking those names the level, and a short scan of that
 * level's positions finds the exact sample. */
#include "backend/formulas/ordered_bits.h"
#include "cpu/kernels/levels.h"
#include "cpu/kernels/window.h"

enum {
    LEVELS = 256,
    LONGEST_SORTED = 256, /* a tile's side with its margins, so that a position is two bytes */
    BYTE_TILE = 320,
    LARGEST_BISECTED = 255,
    DIGIT_BITS = 11,
    DIGITS = 3,
};

typedef struct {
    FvWindow window;
    size_t area; /* of the largest tile, with margins and slack */
} Job;

/* One channel of a tile in ascending order. */
typedef struct {
    uint64_t *entries, *spare; /* the key, then the row and the column in a byte each */
    uint8_t *xs, *ys;
    int level_size;
} Sorted;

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

static void sort_into_levels(Sorted *sorted, const FvWindow *window, const FvTile *tile,
                             int channel, const FvLevels *in)
{
    int width = in->width, count = width * in->height;
    for (int y = 0; y < in->height; y++) {
        float run[LONGEST_SORTED];
        fv_load_run(run, &window->src, tile->left - window->radius_x,
                    tile->top - window->radius_y + y, channel, width, window->border);
        for (int x = 0; x < width; x++)
            sorted->spare[y * width + x] =
                (uint64_t)fv_ordered_bits(run[x]) << 32 | (unsigned)(y << 8 | x);
    }
    radix_sort(sorted, count);
    sorted->level_size = FV_DIV_UP(count, LEVELS);
    const Sorted to = *sorted; /* a copy, which the stores of bytes cannot alias */
    uint8_t *levels = in->levels;
    for (int i = 0, level = 0; i < count; level++)
        for (int end = FV_MIN(i + to.level_size, count); i < end; i++) {
            uint8_t x = (uint8_t)to.entries[i], y = (uint8_t)(to.entries[i] >> 8);
            to.xs[i] = x;
            to.ys[i] = y;
            levels[y * width + x] = (uint8_t)level;
        }
}

/* The position of the set bit that has `others` below it. There are mostly few, but never the same
 * number, so the first steps take no branch. */
FV_INLINE int nth_set_bit(uint32_t bits, int others)
{
    FV_UNROLL
    for (int i = 0; i < 4; i++)
        bits &= bits - (i < others);
    for (; others > 4; others--)
        bits &= bits - 1;
    return __builtin_ctz(bits);
}

/* The sample in the window at (x, y) that has `ties` others of its level before it. */
FV_INLINE float find_sample(const Sorted *sorted, const FvLevels *in, int x, int y, int level,
                            int ties)
{
    for (int at = level * sorted->level_size;; at += FV_VECTOR_BYTES) {
        FvOctets dx = (FvOctets)fv_get(sorted->xs + at) - (uint8_t)x;
        FvOctets dy = (FvOctets)fv_get(sorted->ys + at) - (uint8_t)y;
        uint32_t inside = fv_byte_mask((FvOctets)((dx <= (uint8_t)(in->window_width - 1)) &
                                                  (dy <= (uint8_t)(in->window_height - 1))));
        int count = __builtin_popcount(inside);
        if (ties >= count) {
            ties -= count;
            continue;
        }
        return fv_from_ordered_bits(
            (uint32_t)(sorted->entries[at + nth_set_bit(inside, ties)] >> 32));
    }
}

static FvLevels tile_levels(const FvWindow *window, const FvTile *tile, uint8_t *levels)
{
    return (FvLevels){levels,
                      tile->width + 2 * window->radius_x,
                      tile->height + 2 * window->radius_y,
                      2 * window->radius_x + 1,
                      2 * window->radius_y + 1,
                      window->rank};
}

static void rank_levels(const FvLevels *in, FvRanked out, void *scratch)
{
    if (in->window_width * in->window_height <= LARGEST_BISECTED)
        fv_bisect_levels(in, out);
    else
        fv_slide_levels(in, out, scratch);
}

static void sorted_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvWindow *window = &job->window;
    Sorted sorted;
    sorted.entries = fv_take_scratch(tile, job->area, sizeof(uint64_t));
    sorted.spare = fv_take_scratch(tile, job->area, sizeof(uint64_t));
    sorted.xs = fv_take_scratch(tile, job->area, 1);
    sorted.ys = fv_take_scratch(tile, job->area, 1);
    FvLevels in = tile_levels(window, tile, fv_take_scratch(tile, job->area, 1));
    FvRanked ranked;
    ranked.found = fv_take_scratch(tile, job->area, 1);
    ranked.ties = fv_take_scratch(tile, job->area, sizeof(uint16_t));
    float *results = fv_take_scratch(tile, job->area * window->dst.channels, sizeof *results);

    float *result = results;
    for (int c = 0; c < window->dst.channels; c++) {
        sort_into_levels(&sorted, window, tile, c, &in);
        rank_levels(&in, ranked, tile->scratch);
        for (int y = 0; y < tile->height; y++)
            for (int x = 0, i = y * in.width; x < tile->width; x++, i++)
                *result++ = find_sample(&sorted, &in, x, y, ranked.found[i], ranked.ties[i]);
    }
    FvImage dst = fv_tile_view(window->dst, tile);
    fv_extend_here(dst, fv_planar(fv_retyped(dst, FV_F32), results), 0, 0, FV_BORDER_ZERO);
}

static void byte_tile(const void *context, FvTile *tile)
{
    const Job *job = context;
    const FvWindow *window = &job->window;
    FvLevels in = tile_levels(window, tile, fv_take_scratch(tile, job->area, 1));
    uint16_t *ties = fv_take_scratch(tile, job->area, sizeof *ties);
    FvImage dst = fv_tile_view(window->dst, tile);
    FvImage results =
        fv_planar(fv_retyped(dst, FV_U8), fv_take_scratch(tile, job->area, dst.channels));
    results.y_stride = in.width;
    results.c_stride = (ptrdiff_t)job->area;

    for (int c = 0; c < dst.channels; c++) {
        fv_extend_here(fv_planar(fv_shape(in.width, in.height, 1, FV_U8), in.levels),
                       fv_channel(window->src, c), window->radius_x - tile->left,
                       window->radius_y - tile->top, window->border);
        rank_levels(&in, (FvRanked){fv_address(&results, 0, 0, c), ties}, tile->scratch);
    }
    fv_extend_here(dst, results, 0, 0, FV_BORDER_ZERO);
}

/* Small tiles make levels short, and large ones spend less on their margins. */
static int tile_side(int length, int radius, bool sorts)
{
    return FV_MIN(length, sorts ? FV_MIN(64 + 4 * radius, LONGEST_SORTED - 2 * radius) : BYTE_TILE);
}

void fv_window_levels(FvStream *s, FvWindow window)
{
    bool sorts = window.src.type != FV_U8;
    FvTiling tiling = {
        .width = window.dst.width,
        .height = window.dst.height,
        .tile_width = tile_side(window.dst.width, window.radius_x, sorts),
        .tile_height = tile_side(window.dst.height, window.radius_y, sorts),
    };
    int width = tiling.tile_width + 2 * window.radius_x;
    int height = tiling.tile_height + 2 * window.radius_y;
    Job job = {window, fv_scratch_size((size_t)width * height + FV_LEVELS_SLACK, 1)};
    size_t channels = window.dst.channels;
    size_t for_sorting = 2 * sizeof(uint64_t) + 3 + channels * sizeof(float);
    tiling.scratch = job.area * (1 + sizeof(uint16_t) + (sorts ? for_sorting : channels)) +
                     fv_scratch_size(fv_slide_scratch(width), 1);
    fv_for_tiles(s, tiling, sorts ? sorted_tile : byte_tile, &job);
}
