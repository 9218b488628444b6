#include "backend/primitives.h"
#include "tests/backend/checks.h"

#include <float.h>

/* The first term is the noise's share of the error, and the second that of its mean, which adds
 * up to one large value. */
static Tolerance transform_tolerance(FvImage space, double magnitude)
{
    double n = (double)fv_pixel_count(space);
    return (Tolerance){.absolute = FLT_EPSILON * magnitude * (4 * log2(2 * n) * sqrt(n) + 2 * n)};
}

/* Every other case puts one side on the next rung of the ladder, since each has its own radices.
 * The last rungs are too long for a kernel's shared memory. */
static FvImage draw_real_shape(Case *c)
{
    FvImage shape = draw_sides(c, 60).src;
    if (is_large(c)) {
        shape.channels = 1;
    } else if (c->index == 2 || c->index == 4) {
        /* Lines of 8,192 points: too long for a T4's shared memory, and not for an L4's. */
        shape = c->index == 2 ? fv_shape(16384, 1, 1, FV_F32) : fv_shape(32, 8192, 1, FV_F32);
    } else if (c->index % 2) {
        int rung = 32;
        for (int i = 0; i < c->index / 4; i++)
            rung = fv_fft_length(rung + 1);
        shape = c->index % 4 == 1 ? fv_resized(shape, rung, 32) : fv_resized(shape, 32, rung);
    }
    return fv_shape(fv_fft_length(shape.width), fv_fft_length(shape.height), shape.channels,
                    FV_F32);
}

static Layout draw_planes(Case *c)
{
    return !is_large(c) && one_in(c, 2) ? SOME_PLANES : PLANAR;
}

void check_rfft(Case *c)
{
    FvImage shape = draw_real_shape(c);
    FvImage src = add_input(c, "src", shape, draw_planes(c));
    FvImage spectrum = add_output(c, "spectrum", fv_half_spectrum(shape), draw_planes(c));
    while (next_run(c))
        CALL(c, fourier, rfft, on_device(c, spectrum), on_device(c, src));
    expect(c, spectrum, transform_tolerance(shape, noise_high(FV_F32)));
}

/* A real image's spectrum has this symmetry in its first and last columns. */
static void make_hermitian(FvImage spectrum, int column)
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

void check_irfft(Case *c)
{
    FvImage shape = draw_real_shape(c);
    FvImage spectrum = add_array(c, "spectrum", fv_half_spectrum(shape), draw_planes(c), SCRATCHED);
    FvImage dst = add_output(c, "dst", shape, draw_planes(c));
    make_hermitian(spectrum, 0);
    make_hermitian(spectrum, spectrum.width - 1);
    while (next_run(c))
        CALL(c, fourier, irfft, on_device(c, dst), on_device(c, spectrum));
    expect(c, dst, transform_tolerance(shape, 2 * noise_high(FV_C64)));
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
    FvImage shape = draw_real_shape(c), filter_shape = fv_half_spectrum(shape);
    filter_shape.channels = one_in(c, 2) ? 1 : shape.channels;
    filter_shape.type = one_in(c, 2) ? FV_C64 : FV_F32;
    bool in_place = one_in(c, 2), conjugate = one_in(c, 2);
    float scale = 1 / (float)fv_pixel_count(shape);
    FvImage src = add_array(c, "src", shape, draw_planes(c), in_place ? IN_PLACE : INPUT);
    FvImage dst = in_place ? src : add_output(c, "dst", shape, draw_planes(c));
    FvImage spectrum = add_array(c, "spectrum", fv_half_spectrum(shape), PLANAR, SCRATCHED);
    FvImage filter = add_input(c, "filter", filter_shape, draw_planes(c));
    make_hermitian(filter, 0);
    make_hermitian(filter, filter.width - 1);
    note(c, "in place %d, conjugate %d", in_place, conjugate);

    while (next_run(c))
        CALL(c, fourier, fourier_filter, on_device(c, dst), on_device(c, src),
             on_device(c, spectrum), on_device(c, filter), conjugate, scale);
    expect(c, dst, transform_tolerance(shape, 8 * noise_high(FV_F32) * noise_high(FV_C64) * scale));
}

void check_dft(Case *c)
{
    Sides sides = draw_sides(c, 200);
    sides.src.channels = is_large(c) ? 1 : sides.src.channels;
    if (form_of(c) != PLAIN_BYTES && one_in(c, 2))
        sides.src.type = FV_C64;
    bool inverse = one_in(c, 2);
    float scale = one_in(c, 2) ? 1 : 1 / (float)fv_pixel_count(sides.src);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", fv_retyped(sides.src, FV_C64), PLANAR);
    note(c, "inverse %d, scale %.9g", inverse, scale);

    while (next_run(c))
        CALL(c, fourier, dft, on_device(c, dst), on_device(c, src), inverse, scale);
    /* A length with a large prime factor takes three transforms. */
    expect(c, dst, transform_tolerance(src, 3 * noise_high(src.type) * scale));
}

void check_dft_rows(Case *c)
{
    Sides sides = draw_sides(c, 200);
    sides.src.channels = is_large(c) ? 1 : sides.src.channels;
    sides.src.height = FV_MIN(sides.src.height, 100);
    FvImage src = add_input(c, "src", sides.src, sides.src_layout);
    FvImage dst = add_output(c, "dst", fv_retyped(sides.src, FV_C64), PLANAR);

    while (next_run(c))
        CALL(c, fourier, dft_rows, on_device(c, dst), on_device(c, src));
    expect(c, dst, transform_tolerance(fv_resized(src, src.width, 1), 3 * noise_high(src.type)));
}
