#include "tests/cpu/rig.h"

#include <stdlib.h>

enum { LONGEST_SIDE = 2 * FV_MAX_RANK_RADIUS + 1 };

typedef struct {
    FvImage src;
    int radius_x, radius_y, rank;
    FvBorder border;
} Rank;

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double rank(const void *arguments, int x, int y, int c)
{
    static double window[LONGEST_SIDE * LONGEST_SIDE];
    const Rank *r = arguments;
    size_t count = 0;
    for (int j = -r->radius_y; j <= r->radius_y; j++)
        for (int i = -r->radius_x; i <= r->radius_x; i++)
            window[count++] = continued_at(r->src, x + i, y + j, c, r->border);
    qsort(window, count, sizeof *window, ascending);
    return window[r->rank];
}

static void run_rank(FvImage src, int radius_x, int radius_y, double fraction)
{
    int samples = (2 * radius_x + 1) * (2 * radius_y + 1);
    Rank r = {src, radius_x, radius_y, (int)(fraction * (samples - 1)), any_border()};
    FvImage dst = any_output(src);
    RUN(filters.rank, dst, src, radius_x, radius_y, r.rank, r.border);
    expect(dst, rank, &r, 0, 4 * samples);
}

static void check_extremes(int index)
{
    run_rank(any_view(any_shape()), PICK(0, 1, 3, random_below(51)),
             PICK(0, 1, 4, random_below(20)), index % 2);
}

TEST(rank_finds_minima_and_maxima)
{
    run_cases(100, check_extremes);
}

static void check_small_medians(int index)
{
    run_rank(any_view(any_shape()), 1 + index % 2, 1 + index % 2, 0.5);
}

TEST(rank_finds_small_medians)
{
    run_cases(80, check_small_medians);
}

static void check_any_rank(int index)
{
    int radius_x = index < 6 ? FV_MAX_RANK_RADIUS : random_below(12);
    int radius_y = index < 6 ? FV_MAX_RANK_RADIUS : random_below(12);
    FvImage shape = index < 3 ? fv_shape(340, 330, 1, (FvType)index) : any_shape();
    run_rank(any_view(shape), radius_x, radius_y, index % 2 ? 0.5 : random_between(0, 1));
}

TEST(rank_finds_any_rank_in_any_window)
{
    run_cases(80, check_any_rank);
}

/* A network that is right for zeros and ones is right for all. Columns are sorted first, so it is
 * enough to try each count of ones in each column. */
static void check_every_square(int index)
{
    enum { SIDE = 5, SQUARES = 6 * 6 * 6 * 6 * 6 };
    FvImage shape = fv_shape(SIDE * SQUARES, SIDE, 1, FV_U8);
    FvImage src = planar_image(shape), dst = planar_image(shape);
    static int ones[SQUARES];
    for (int square = 0; square < SQUARES; square++) {
        ones[square] = 0;
        for (int x = 0, digits = square; x < SIDE; x++, digits /= 6) {
            ones[square] += digits % 6;
            for (int y = 0; y < SIDE; y++)
                set_sample(src, square * SIDE + x, y, 0, (y + index) % SIDE < digits % 6);
        }
    }
    RUN(filters.rank, dst, src, 2, 2, 12, FV_BORDER_ZERO);
    for (int square = 0; square < SQUARES; square++)
        CHECK(sample_at(dst, square * SIDE + 2, 2, 0) == (ones[square] > 12));
}

TEST(the_median_network_is_right_for_all_zeros_and_ones)
{
    run_cases(2, check_every_square);
}

static void check_nan(int index)
{
    int radius = 1 + index % 4, side = 2 * radius + 1;
    FvImage shape = fv_shape(40, 30, 1, FV_F32), src = planar_image(shape),
            dst = planar_image(shape);
    sprinkle_non_finite(src, 30);
    RUN(filters.rank, dst, src, radius, radius, index < 4 ? side * side / 2 : 0, FV_BORDER_REFLECT);
    for (int i = 0; i < shape.width * shape.height; i++) {
        int x = i % shape.width, y = i / shape.width;
        double got = sample_at(dst, x, y, 0);
        bool found = false;
        for (int k = 0; k < side * side; k++) {
            double sample = continued_at(src, x + k % side - radius, y + k / side - radius, 0,
                                         FV_BORDER_REFLECT);
            found |= sample == got || (isnan(sample) && isnan(got));
        }
        CHECK(found);
    }
}

TEST(rank_gives_one_of_the_samples_of_a_window_with_nan)
{
    run_cases(8, check_nan);
}
