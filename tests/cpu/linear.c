#include "tests/cpu/rig.h"

#include <string.h>

typedef struct {
    FvImage src, kernel;
    FvTaps along_x, along_y;
    int x, y; /* the origin, the radii or the offset */
    FvBorder border;
} Filter;

static FvImage now_and_then_resized(FvImage shape)
{
    return random_below(4) ? shape
                           : fv_resized(shape, 1 + random_below(shape.width + 40),
                                        1 + random_below(shape.height + 20));
}

static Filter any_filter(void)
{
    Filter f = {.src = any_view(any_shape()), .border = any_border()};
    if (random_below(4) == 0)
        sprinkle_non_finite(f.src, 2000);
    return f;
}

static double extend(const void *arguments, int x, int y, int c)
{
    const Filter *f = arguments;
    return continued_at(f->src, x - f->x, y - f->y, c, f->border);
}

static void check_extend(int index)
{
    Filter f = any_filter();
    f.x = PICK(0, 1, random_below(400) - 200);
    f.y = PICK(0, -1, random_below(100) - 50);
    if (index % 8 == 0)
        f.src = fv_broadcast(f.src, fv_resized(f.src, 50, 7));
    FvImage shape = now_and_then_resized(f.src),
            dst = index % 3 ? any_output(shape) : any_view(shape);
    RUN(geometry.extend, dst, f.src, f.x, f.y, f.border);
    expect(dst, extend, &f, 0, 1);
}

TEST(extend_continues_and_converts)
{
    run_cases(300, check_extend);
}

static void check_wide_copy(int index)
{
    FvImage shape = fv_retyped(any_shape(), index % 2 ? FV_C64 : FV_I32);
    FvImage src = any_view(shape), dst = any_view(shape);
    const uint32_t bits[] = {0x7fa00001, 0x7fffffff}; /* neither survives arithmetic */
    size_t size = fv_type_size(shape.type);
    memcpy(src.data, bits, size);
    RUN(geometry.extend, dst, src, 0, 0, FV_BORDER_ZERO);
    for (int c = 0; c < dst.channels; c++)
        for (int y = 0; y < dst.height; y++)
            for (int x = 0; x < dst.width; x++)
                CHECK(!memcmp(address_of(dst, x, y, c), address_of(src, x, y, c), size));
}

TEST(extend_copies_the_bits_of_labels_and_spectra)
{
    run_cases(40, check_wide_copy);
}

/* The sizes of the weights add up to about one. */
static FvImage any_kernel(FvImage kernel)
{
    for (int y = 0; y < kernel.height; y++)
        for (int x = 0; x < kernel.width; x++)
            set_sample(kernel, x, y, 0, random_between(-1, 3) / (double)fv_pixel_count(kernel));
    return kernel;
}

static FvTaps any_taps(int count)
{
    return (FvTaps){any_kernel(planar_image(fv_shape(count, 1, 1, FV_F32))).data, count,
                    random_below(count)};
}

static double separable(const void *arguments, int x, int y, int c)
{
    const Filter *f = arguments;
    double sum = 0;
    for (int j = 0; j < f->along_y.count; j++) {
        double row = 0;
        for (int i = 0; i < f->along_x.count; i++)
            row += f->along_x.weights[i] * continued_at(f->src, x + i - f->along_x.origin,
                                                        y + j - f->along_y.origin, c, f->border);
        sum += f->along_y.weights[j] * row;
    }
    return sum;
}

static void check_separable(int index)
{
    Filter f = any_filter();
    f.along_x = any_taps(index == 0 ? FV_MAX_TAPS : PICK(1, 2, 3, 5, 9, 17, 60));
    f.along_y = any_taps(index == 1 ? FV_MAX_TAPS : index == 0 ? 1 : PICK(1, 2, 3, 5, 9, 17, 60));
    FvImage dst = any_output(now_and_then_resized(f.src));
    RUN(filters.separable, dst, f.src, f.along_x, f.along_y, f.border);
    double rounding = 2e-7 * (4 + sqrt(f.along_x.count + f.along_y.count));
    expect(dst, separable, &f, rounding, f.along_x.count * f.along_y.count);
}

TEST(separable_sums_rows_and_columns)
{
    run_cases(150, check_separable);
}

static double box(const void *arguments, int x, int y, int c)
{
    const Filter *f = arguments;
    double sum = 0;
    for (int j = -f->y; j <= f->y; j++)
        for (int i = -f->x; i <= f->x; i++)
            sum += continued_at(f->src, x + i, y + j, c, f->border);
    return sum / ((2 * f->x + 1) * (2 * f->y + 1));
}

static void check_box(int index)
{
    Filter f = any_filter();
    f.x = index == 0   ? FV_MAX_TAPS / 2
          : index == 1 ? 70
                       : PICK(0, 1, 2, random_below(10), random_below(70));
    f.y = index == 0 ? 0 : index == 1 ? 70 : PICK(0, 1, 2, random_below(10), random_below(30));
    FvImage dst = any_output(f.src);
    RUN(filters.box, dst, f.src, f.x, f.y, f.border);
    expect(dst, box, &f, 2e-6, (2 * f.x + 1) * (2 * f.y + 1));
}

TEST(box_is_the_mean_and_keeps_nan_in_its_windows)
{
    run_cases(150, check_box);
}

static double correlate(const void *arguments, int x, int y, int c)
{
    const Filter *f = arguments;
    double sum = 0;
    for (int j = 0; j < f->kernel.height; j++)
        for (int i = 0; i < f->kernel.width; i++)
            sum += sample_at(f->kernel, i, j, 0) *
                   continued_at(f->src, x + i - f->x, y + j - f->y, c, f->border);
    return sum;
}

static void check_correlate(int index)
{
    Filter f = any_filter();
    f.kernel = any_kernel(
        any_view(fv_shape(PICK(1, 2, 3, 5, 8, 21), 1 + index % 13 * PICK(1, 1, 1, 8), 1, FV_F32)));
    f.x = random_below(f.kernel.width);
    f.y = random_below(f.kernel.height);
    FvImage dst = any_output(now_and_then_resized(f.src));
    RUN(filters.correlate, dst, f.src, f.kernel, f.x, f.y, f.border);
    expect(dst, correlate, &f, 1e-5, (double)fv_pixel_count(f.kernel));
}

TEST(correlate_sums_every_term)
{
    run_cases(120, check_correlate);
}
