/* Perreault and Hébert's sliding histograms. Each column has a histogram of its high nibbles, and
 * for each of those one of the low nibbles. A window's are the sums of its columns', and a fine one
 * is brought up to date only when the rank falls in it. All are cumulative, so that a search is one
 * comparison. */
#include "cpu/kernels/levels.h"

enum { BINS = 16, PARTS = 2 * BINS / FV_VECTOR_BYTES };

typedef int8_t Column __attribute__((vector_size(BINS)));
typedef int16_t Shorts __attribute__((vector_size(FV_VECTOR_BYTES)));

typedef struct {
    Shorts part[PARTS];
} Counts;

/* Of `width` columns each: the coarse histograms, then the fine ones for each coarse bin. */
size_t fv_slide_scratch(int width)
{
    return (size_t)width * (1 + BINS) * sizeof(Column);
}

FV_INLINE Column from_bin_on(int bin)
{
    static const int8_t steps[2 * BINS] = {[BINS] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    Column step;
    memcpy(&step, steps + BINS - bin, sizeof step);
    return step;
}

FV_INLINE void count_row(Column *columns, const uint8_t *levels, ptrdiff_t width, bool leaves)
{
    for (ptrdiff_t x = 0; x < width; x++) {
        int high = levels[x] / BINS, low = levels[x] % BINS;
        Column *fine = &columns[(1 + high) * width + x];
        columns[x] = leaves ? columns[x] - from_bin_on(high) : columns[x] + from_bin_on(high);
        *fine = leaves ? *fine - from_bin_on(low) : *fine + from_bin_on(low);
    }
}

FV_INLINE void add(Counts *counts, Column column)
{
#ifdef __AVX2__
    counts->part[0] += (Shorts)_mm256_cvtepi8_epi16((__m128i)column);
#else
    typedef int8_t Half __attribute__((vector_size(BINS / 2)));
    Half halves[PARTS];
    memcpy(halves, &column, sizeof column);
    for (int i = 0; i < PARTS; i++)
        counts->part[i] += __builtin_convertvector(halves[i], Shorts);
#endif
}

FV_INLINE Counts sum_columns(const Column *columns, int count)
{
    Counts counts = {0};
    for (int x = 0; x < count; x++)
        add(&counts, columns[x]);
    return counts;
}

/* Returns the bin that holds `*rank`, and makes that a rank within the bin. */
FV_INLINE int search(Counts counts, int *rank)
{
    uint32_t above = 0;
    FV_UNROLL
    for (int i = 0; i < PARTS; i++)
        above |= fv_byte_mask((FvOctets)(counts.part[i] > (int16_t)*rank)) << i * FV_VECTOR_BYTES;
    int bin = __builtin_ctz(above) / 2;
    int16_t below[1 + BINS];
    below[0] = 0;
    memcpy(below + 1, &counts, sizeof counts);
    *rank -= below[bin];
    return bin;
}

/* Moves a window's histogram to `x` from `was`, or begins anew if that is less work. */
FV_INLINE Counts catch_up(Counts counts, const Column *columns, int was, int x, int window)
{
    if (x - was > window / 2 + 1)
        return sum_columns(columns + x, window);
    for (; was < x; was++)
        add(&counts, columns[was + window] - columns[was]);
    return counts;
}

static void rank_row(const FvLevels *in, const Column *columns, uint8_t *found, uint16_t *ties)
{
    const int window = in->window_width, width = in->width, wanted = in->rank;
    Counts coarse = sum_columns(columns, window), fine[BINS] = {0};
    int fine_at[BINS];
    for (int bin = 0; bin < BINS; bin++)
        fine_at[bin] = -2 * window;
    for (int x = 0; x + window <= width; x++) {
        if (x > 0)
            add(&coarse, columns[x - 1 + window] - columns[x - 1]);
        int rank = wanted, high = search(coarse, &rank);
        Counts counts =
            catch_up(fine[high], columns + (ptrdiff_t)(1 + high) * width, fine_at[high], x, window);
        fine[high] = counts;
        fine_at[high] = x;
        found[x] = (uint8_t)(high * BINS + search(counts, &rank));
        ties[x] = (uint16_t)rank;
    }
}

void fv_slide_levels(const FvLevels *in, FvRanked out, void *scratch)
{
    Column *columns = memset(scratch, 0, fv_slide_scratch(in->width));
    ptrdiff_t width = in->width;
    for (int y = 0; y < in->height; y++) {
        count_row(columns, in->levels + y * width, width, false);
        int top = y + 1 - in->window_height;
        if (top < 0)
            continue;
        rank_row(in, columns, out.found + top * width, out.ties + top * width);
        count_row(columns, in->levels + top * width, width, true);
    }
}
