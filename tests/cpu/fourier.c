#include "backend/fft_lengths.h"
#include "cpu/fft/plan.h"
#include "tests/cpu/rig.h"

#include <complex.h>

typedef struct {
    FvImage src, filter;
    int channel;
    bool inverse; /* or, for a product, the filter's conjugate */
    double scale;
} Fourier;

static double complex value_at(FvImage image, int x, int y, int c)
{
    double im = image.type == FV_C64 ? sample_at(fv_imaginary_part(image), x, y, c) : 0;
    return sample_at(image, x, y, c) + I * im;
}

static double part_of(double complex value, int part)
{
    return part ? cimag(value) : creal(value);
}

static double transform(const void *arguments, int u, int v, int part)
{
    const Fourier *f = arguments;
    double complex turn = (f->inverse ? 2 : -2) * FV_PI * I, sum = 0;
    double complex x_step = cexp(turn * u / f->src.width), y_step = cexp(turn * v / f->src.height);
    double complex y_phase = 1;
    for (int y = 0; y < f->src.height; y++, y_phase *= y_step) {
        double complex phase = y_phase;
        for (int x = 0; x < f->src.width; x++, phase *= x_step)
            sum += value_at(f->src, x, y, f->channel) * phase;
    }
    return part_of(sum * f->scale, part);
}

/* One channel at random, copied out so that the others do not count as its surroundings. */
static void expect_complex(FvImage dst, Definition *definition, Fourier f, double tolerance,
                           double terms)
{
    f.channel = random_below(dst.channels);
    FvImage parts = fv_both_parts(dst, f.channel), copy = planar_image(parts);
    RUN(geometry.extend, copy, parts, 0, 0, FV_BORDER_ZERO);
    expect(copy, definition, &f, tolerance, terms);
}

static double magnitude(FvImage src)
{
    return sqrt((double)fv_pixel_count(src));
}

static void run_dft(FvImage shape)
{
    FvImage src = any_view(fv_retyped(shape, PICK(FV_U8, FV_F32, FV_C64, FV_C64)));
    Fourier f = {src, .inverse = src.type == FV_C64 && random_below(2),
                 .scale = (float)(1 / magnitude(shape))};
    FvImage dst = planar_image(fv_retyped(shape, FV_C64));
    RUN(fourier.dft, dst, f.src, f.inverse, (float)f.scale);
    expect_complex(dst, transform, f, 2e-5, 4.0 * fv_pixel_count(shape));
}

static void check_dft(int index)
{
    FvImage shape = fv_shape(1 + index, PICK(1, 2, 8, 13, 30, 49), PICK(1, 2), FV_F32);
    run_dft(random_below(2) ? shape : fv_transposed(shape));
}

TEST(dft_follows_its_definition_at_every_small_length)
{
    run_cases(130, check_dft);
}

static void check_long_dft(int index)
{
    static const int lengths[] = {3 * 625,         2401,  4099,  6561,      FV_LONGEST_PLAN - 1,
                                  FV_LONGEST_PLAN, 16807, 20011, 2 * 20011, 40000};
    FvImage shape = fv_shape(lengths[index / 3], PICK(1, 2), 1, FV_F32);
    run_dft(index % 3 ? shape : fv_transposed(shape));
}

TEST(dft_follows_its_definition_on_long_lines)
{
    run_cases(30, check_long_dft);
}

static double scaled_source(const void *arguments, int x, int y, int c)
{
    const Fourier *f = arguments;
    return sample_at(f->src, x, y, c) * f->scale;
}

static void check_real_transforms(int index)
{
    static const int sizes[][2] = {{1, 1},     {32, 1},    {1, 64},   {2, 3},     {96, 160},
                                   {35, 22},   {34, 37},   {448, 32}, {2048, 32}, {32, 1792},
                                   {40000, 1}, {20011, 1}, {1, 20000}};
    FvImage shape = fv_shape(sizes[index][0], sizes[index][1], 1 + index % 2, FV_F32);
    Fourier f = {planar_image(shape), .scale = 1};
    FvImage spectrum =
        planar_image(fv_shape(shape.width / 2 + 1, shape.height, shape.channels, FV_C64));
    RUN(fourier.rfft, spectrum, f.src);
    expect_complex(spectrum, transform, f, 1e-6 * magnitude(shape), 4.0 * fv_pixel_count(shape));

    FvImage back = planar_image(shape), destroyed = planar_image(spectrum);
    for (int run = 0; prepare_run(back, run); run++) {
        PRIMITIVES->geometry.extend(stream, destroyed, spectrum, 0, 0, FV_BORDER_ZERO);
        PRIMITIVES->fourier.irfft(stream, back, destroyed);
    }
    f.scale = (double)fv_pixel_count(shape);
    expect(back, scaled_source, &f, 2e-6 * f.scale, 1);
}

TEST(rfft_follows_its_definition_and_irfft_undoes_it)
{
    run_cases(13, check_real_transforms);
}

static double product(const void *arguments, int x, int y, int part)
{
    const Fourier *f = arguments;
    double complex gain = value_at(f->filter, x, y, f->filter.channels > 1 ? f->channel : 0);
    return part_of(value_at(f->src, x, y, f->channel) * (f->inverse ? conj(gain) : gain) * f->scale,
                   part);
}

static void check_product(int index)
{
    FvImage shape = fv_retyped(any_shape(), FV_C64);
    FvImage filter =
        fv_shape(shape.width, shape.height, PICK(1, shape.channels), PICK(FV_F32, FV_C64));
    Fourier f = {planar_image(shape), planar_image(filter), .inverse = random_below(2),
                 .scale = 0.75};
    FvImage dst = planar_image(shape);
    RUN(geometry.extend, dst, f.src, 0, 0, FV_BORDER_ZERO);
    RUN(fourier.filter_spectrum, dst, index % 2 ? dst : f.src, f.filter, f.inverse, (float)f.scale);
    expect_complex(dst, product, f, 5e-7, 1);
}

TEST(filter_spectrum_multiplies)
{
    run_cases(60, check_product);
}

static void check_plans(int index)
{
    const FvFftPlan *held = fv_fft_plan_acquire(stream, 1000 + index);
    uint64_t made = fv_fft_plans_made();
    fv_fft_plan_release(fv_fft_plan_acquire(stream, held->length));
    CHECK(fv_fft_plans_made() == made);

    for (int length = 1; length <= 100; length++)
        fv_fft_plan_release(fv_fft_plan_acquire(stream, length));
    made = fv_fft_plans_made();
    fv_fft_plan_release(fv_fft_plan_acquire(stream, held->length));
    CHECK(fv_fft_plans_made() == made + 1);
    CHECK(held->length == 1000 + index && held->half_turns[0].re == 1);
    fv_fft_plan_release(held);
}

TEST(plans_are_reused_then_evicted_but_outlive_that_while_held)
{
    run_cases(2, check_plans);
}
