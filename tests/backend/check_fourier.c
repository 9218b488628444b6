#include "backend/primitives.h"
#include "tests/backend/checks.h"

#include <float.h>

/* The first term is the noise's share of the error, and the second that of its mean, which adds
 * up to one large value. Callers allow for the three transforms of Bluestein's method. */
static Tolerance transform_tolerance(FvImage space, double magnitude)
{
    double n = (double)fv_pixel_count(space);
    return (Tolerance){.absolute = FLT_EPSILON * magnitude * (4 * log2(2 * n) * sqrt(n) + 2 * n)};
}

/* Every other case has one side of a length with a route of its own. */
static Sides draw_fourier_sides(Case *c, double cost)
{
    static const int lengths[] = {
        15 * 14, 13 * 11 * 2, 12 * 10 * 9, 16 * 16, 8 * 7, 6 * 5, 4 * 5, 3 * 7, /* each radix */
        1021,                           /* Bluestein's method in shared memory */
        8192,                           /* too long for a T4's, and not for an L4's */
        15625,                          /* the most stages */
        17010,   16875,       34 * 499, /* folded: even, odd, and with prime sides */
        8209,    2 * 8209,              /* too prime to fold */
    };
    Sides sides = draw_sides(c, cost);
    if (is_large(c)) {
        sides.src.channels = 1;
    } else if (c->index % 2) {
        int length = lengths[c->index / 2 % FV_COUNT(lengths)], other = draw_int(c, 1, 3);
        sides.src = one_in(c, 3) ? fv_resized(sides.src, other, length)
                                 : fv_resized(sides.src, length, one_in(c, 2) ? 1 : other);
        sides.src.channels = draw_int(c, 1, 2);
    } else if (c->index % 4 == 2) { /* what solvers have */
        static const int rungs[] = {32, 96, 160, 224, 288, 512, 2048, 16384};
        int width = rungs[c->index / 4 % FV_COUNT(rungs)];
        sides.src = fv_shape(width, draw_int(c, 1, 5), draw_int(c, 1, 2), FV_F32);
        sides.dst.type = FV_F32;
        sides.src_layout = sides.dst_layout = PLANAR;
    }
    sides.dst = fv_retyped(sides.src, sides.dst.type);
    return sides;
}

/* The result may be rounded to integers. */
static Tolerance inverse_tolerance(FvImage space, double magnitude)
{
    Tolerance tolerance = transform_tolerance(space, magnitude);
    tolerance.levels = 1 + (int)(tolerance.absolute * (space.type == FV_U16 ? 65535 : 255));
    return tolerance;
}

static Layout draw_planes(Case *c)
{
    return !is_large(c) && one_in(c, 2) ? SOME_PLANES : PLANAR;
}

void check_rfft(Case *c)
{
    Sides sides = draw_fourier_sides(c, 100);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage spectrum = add_output(c, "spectrum", fv_half_spectrum(src), draw_planes(c));
    while (next_run(c))
        CALL(c, fourier, rfft, on_device(c, spectrum), on_device(c, src));
    expect(c, spectrum, transform_tolerance(src, 3 * noise_high(src.type)));
}

static void mirror_column(FvImage spectrum, int column)
{
    for (int channel = 0; channel < spectrum.channels; channel++) {
        for (int y = 0; y <= spectrum.height / 2; y++) {
            float *value = sample_at(&spectrum, column, y, channel);
            float *mirror =
                sample_at(&spectrum, column, (spectrum.height - y) % spectrum.height, channel);
            mirror[0] = value[0];
            if (spectrum.type == FV_C64)
                mirror[1] = mirror == value ? 0 : -value[1];
        }
    }
}

/* A real image's spectrum has this symmetry in its first column, and at an even width its last. */
static void make_hermitian(FvImage spectrum, int width)
{
    mirror_column(spectrum, 0);
    if (width % 2 == 0)
        mirror_column(spectrum, width / 2);
}

void check_irfft(Case *c)
{
    Sides sides = draw_fourier_sides(c, 100);
    FvImage spectrum =
        add_array(c, "spectrum", fv_half_spectrum(sides.dst), draw_planes(c), SCRATCHED);
    FvImage dst = add_output(c, "dst", sides.dst, sides.dst_layout);
    make_hermitian(spectrum, dst.width);
    while (next_run(c))
        CALL(c, fourier, irfft, on_device(c, dst), on_device(c, spectrum));
    expect(c, dst, inverse_tolerance(dst, 3 * noise_high(FV_C64)));
}

void check_filter_spectrum(Case *c)
{
    FvImage shape = fv_retyped(draw_sides(c, 8).src, FV_C64);
    shape.channels = is_large(c) ? 1 : shape.channels;
    FvImage filter_shape = fv_retyped(shape, one_in(c, 2) ? FV_C64 : FV_F32);
    filter_shape.channels = one_in(c, 2) ? 1 : shape.channels;
    bool in_place = one_in(c, 2), conjugate = one_in(c, 2);
    float scale = one_in(c, 3) ? 1 : (float)draw_real(c, 0.01, 2);
    FvImage src = add_array(c, "src", shape, draw_planes(c), in_place ? IN_PLACE : INPUT);
    FvImage dst = in_place ? src : add_output(c, "dst", shape, draw_planes(c));
    FvImage filter = add_input(c, "filter", filter_shape, draw_planes(c));
    note(c, "in place %d, conjugate %d, scale %.9g", in_place, conjugate, scale);

    while (next_run(c))
        CALL(c, fourier, filter_spectrum, on_device(c, dst), on_device(c, src),
             on_device(c, filter), conjugate, scale);
    expect(c, dst, sum_tolerance(2, 2 * pow(noise_high(FV_C64), 2) * scale));
}

void check_fourier_filter(Case *c)
{
    Sides sides = draw_fourier_sides(c, 200);
    FvImage shape = sides.src, filter_shape = fv_half_spectrum(shape);
    filter_shape.channels = one_in(c, 2) ? 1 : shape.channels;
    filter_shape.type = one_in(c, 2) ? FV_C64 : FV_F32;
    bool in_place = shape.type == FV_F32 && one_in(c, 2), conjugate = one_in(c, 2);
    float scale = 1 / (float)fv_pixel_count(shape);
    FvImage src = add_array(c, "src", shape, sides.src_layout, in_place ? IN_PLACE : INPUT);
    FvImage dst = in_place ? src : add_output(c, "dst", sides.dst, sides.dst_layout);
    FvImage spectrum = add_array(c, "spectrum", fv_half_spectrum(shape), PLANAR, SCRATCHED);
    FvImage filter = add_input(c, "filter", filter_shape, draw_planes(c));
    make_hermitian(filter, shape.width);
    note(c, "in place %d, conjugate %d", in_place, conjugate);

    while (next_run(c))
        CALL(c, fourier, fourier_filter, on_device(c, dst), on_device(c, src),
             on_device(c, spectrum), on_device(c, filter), conjugate, scale);
    expect(c, dst, inverse_tolerance(dst, 8 * noise_high(src.type) * noise_high(FV_C64) * scale));
}

void check_dft(Case *c)
{
    Sides sides = draw_fourier_sides(c, 200);
    bool inverse = one_in(c, 2), is_real = !one_in(c, 3);
    if (inverse || !is_real)
        sides.src.type = FV_C64;
    float scale = one_in(c, 2) ? 1 : 1 / (float)fv_pixel_count(sides.src);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = inverse && is_real ? add_output(c, "dst", sides.dst, sides.dst_layout)
                                     : add_output(c, "dst", fv_retyped(src, FV_C64), PLANAR);
    note(c, "inverse %d, scale %.9g", inverse, scale);

    while (next_run(c))
        CALL(c, fourier, dft, on_device(c, dst), on_device(c, src), inverse, scale);
    expect(c, dst, inverse_tolerance(dst, 3 * noise_high(src.type) * scale));
}

void check_dft_rows(Case *c)
{
    Sides sides = draw_fourier_sides(c, 200);
    sides.src.height = FV_MIN(sides.src.height, 100);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", fv_retyped(sides.src, FV_C64), PLANAR);

    while (next_run(c))
        CALL(c, fourier, dft_rows, on_device(c, dst), on_device(c, src));
    expect(c, dst, transform_tolerance(fv_resized(src, src.width, 1), 3 * noise_high(src.type)));
}
