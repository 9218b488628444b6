#include "tests/cpu/rig.h"

/* A table of results, worked out beforehand. */
static double look_up(const void *table, int x, int y, int c)
{
    return sample_at(*(const FvImage *)table, x, y, c);
}

static double nth_sample(FvImage image, size_t n, int c)
{
    return sample_at(image, (int)(n % image.width), (int)(n / image.width), c);
}

static void define_moments(double *row, FvImage src, int c)
{
    double min = NAN, max = NAN, sum = 0, count = 0, scatter = 0;
    for (size_t i = 0; i < fv_pixel_count(src); i++) {
        double v = nth_sample(src, i, c);
        if (isfinite(v)) {
            min = fmin(min, v);
            max = fmax(max, v);
            sum += v;
            count++;
        }
    }
    for (size_t i = 0; i < fv_pixel_count(src); i++)
        if (isfinite(nth_sample(src, i, c)))
            scatter += pow(nth_sample(src, i, c) - sum / count, 2);
    row[FV_MOMENT_MIN] = min;
    row[FV_MOMENT_MAX] = max;
    row[FV_MOMENT_MEAN] = count > 0 ? sum / count : NAN;
    row[FV_MOMENT_STDDEV] = count > 0 ? sqrt(scatter / count) : NAN;
    row[FV_MOMENT_SUM] = sum;
    row[FV_MOMENT_COUNT] = count;
}

static void check_moments(int index)
{
    FvImage src = any_view(any_shape()), shape = fv_shape(FV_MOMENTS, src.channels, 1, FV_F64);
    for (int y = 0; src.type == FV_F32 && index % 2 && y < src.height; y++)
        for (int x = 0; x < src.width; x++)
            set_sample(src, x, y, 0, index % 4 == 1 ? NAN : 1e6 + sample_at(src, x, y, 0));
    sprinkle_non_finite(src, 50);
    FvImage dst = planar_image(shape), wanted = planar_image(shape);
    for (int c = 0; c < src.channels; c++)
        define_moments(address_of(wanted, 0, c, 0), src, c);
    RUN(measures.moments, dst, src);
    expect(dst, look_up, &wanted, 1e-9, 1);
}

TEST(moments_are_those_of_the_finite_samples)
{
    run_cases(100, check_moments);
}

static void check_histogram(int index)
{
    FvImage src = any_view(any_shape());
    sprinkle_non_finite(src, 50);
    int bins = index == 0 ? FV_MAX_BINS : PICK(1, 7, 255, 256, 1000);
    double low = index % 2 ? 0 : random_between(-1, 0.4),
           high = index % 2 ? 1 : random_between(0.5, 2);
    FvImage shape = fv_shape(bins + 2, src.channels, 1, FV_F64);
    FvImage dst = planar_image(shape), wanted = planar_image(shape);
    for (int c = 0; c < src.channels; c++) {
        double *row = address_of(wanted, 0, c, 0);
        for (int i = 0; i < shape.width; i++)
            row[i] = 0;
        for (size_t i = 0; i < fv_pixel_count(src); i++) {
            double v = nth_sample(src, i, c), bin = floor((v - low) * (bins / (high - low)));
            if (!isnan(v))
                row[v < low ? 0 : v > high ? bins + 1 : 1 + (int)fmin(bin, bins - 1)]++;
        }
    }
    RUN(measures.histogram, dst, src, low, high);
    expect(dst, look_up, &wanted, 0, 1);
}

TEST(histogram_counts_each_sample_in_its_bin)
{
    run_cases(100, check_histogram);
}

static void flood(FvImage labels, FvImage src, int seed, int label, bool diagonals, int *stack)
{
    int32_t *marks = labels.data;
    int depth = 0;
    marks[stack[depth++] = seed] = label;
    while (depth > 0) {
        int at = stack[--depth];
        for (int k = 0; k < 9; k++) {
            int x = at % src.width + k % 3 - 1, y = at / src.width + k / 3 - 1;
            if ((diagonals || k % 2) && continued_at(src, x, y, 0, FV_BORDER_ZERO) != 0 &&
                !marks[y * src.width + x] &&
                (src.type != FV_I32 || sample_at(src, x, y, 0) == nth_sample(src, seed, 0)))
                marks[stack[depth++] = y * src.width + x] = label;
        }
    }
}

static void check_label(int index)
{
    FvImage src = fv_channel(any_view(any_shape()), 0), shape = fv_retyped(src, FV_I32);
    FvImage dst = planar_image(shape), wanted = planar_image(shape);
    int pixels = (int)fv_pixel_count(src), percent = PICK(0, 10, 42, 60, 95, 100), sets = 0;
    int32_t *marks = wanted.data;
    for (int i = 0; i < pixels; i++) {
        int value = src.type == FV_I32 ? 1 + random_below(1 + index % 3) : 1;
        set_sample(src, i % src.width, i / src.width, 0, random_below(100) < percent ? value : 0);
        marks[i] = 0;
    }
    sprinkle_non_finite(src, 500);
    int *stack = planar_image(shape).data;
    for (int i = 0; i < pixels; i++)
        if (!marks[i] && nth_sample(src, i, 0) != 0)
            flood(wanted, src, i, ++sets, index % 2, stack);

    FvImage count = planar_image(fv_shape(1, 1, 1, FV_F64));
    RUN(regions.label, dst, count, src, index % 2);
    expect(dst, look_up, &wanted, 0, 1);
    CHECK(sample_at(count, 0, 0, 0) == sets);
}

TEST(label_numbers_sets_as_a_flood_fill_does)
{
    run_cases(200, check_label);
}
