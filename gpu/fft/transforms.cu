/* The transforms of whole images: rows and then columns, and back in the other order. Half of a
 * real image's spectrum mirrors the other, so only half of its columns are transformed. */
#include "gpu/fft/plan.cuh"
#include "gpu/fft/rows.cuh"
#include "gpu/kernels/primitives.cuh"

static void columns_in_place(FvStream *s, FvImage spectrum, Direction direction)
{
    if (spectrum.height > 1)
        complex_rows(s, fv_transposed(spectrum), fv_transposed(spectrum), direction, 1);
}

static bool has_short_columns(FvStream *s, FvImage image)
{
    return image.height > 1 && is_short(s, image.height);
}

void gpu_rfft(FvStream *s, FvImage spectrum, FvImage src)
{
    real_rows(s, src, spectrum, FORWARD, 1);
    columns_in_place(s, spectrum, FORWARD);
}

void gpu_irfft(FvStream *s, FvImage dst, FvImage spectrum)
{
    columns_in_place(s, spectrum, INVERSE);
    real_rows(s, dst, spectrum, INVERSE, 1);
}

void gpu_fourier_filter(FvStream *s, FvImage dst, FvImage src, FvImage spectrum, FvImage filter,
                        bool conjugate, float scale)
{
    FvImage for_each_channel = fv_broadcast(filter, spectrum);
    if (src.height == 1 && filter_long_rows(s, dst, src, for_each_channel, conjugate, scale))
        return;
    if (has_short_columns(s, src)) {
        real_rows(s, src, spectrum, FORWARD, 1);
        filter_pass(s, {fv_transposed(spectrum)}, {fv_transposed(for_each_channel)}, conjugate,
                    scale);
        real_rows(s, dst, spectrum, INVERSE, 1);
    } else {
        gpu_rfft(s, spectrum, src);
        gpu_filter_spectrum(s, spectrum, spectrum, filter, conjugate, scale);
        gpu_irfft(s, dst, spectrum);
    }
}

static Terms whole_columns(FvImage spectrum)
{
    return {fv_transposed(spectrum), BOTH_HALVES, spectrum.width};
}

static void from_real(FvStream *s, FvImage spectrum, FvImage real, float scale)
{
    if (has_short_columns(s, real)) {
        FvImage half = fv_window(spectrum, 0, 0, real.width / 2 + 1, real.height);
        real_rows(s, real, half, FORWARD, scale);
        complex_pass(s, {fv_transposed(half)}, whole_columns(spectrum), FORWARD, 1);
    } else {
        real_rows(s, real, spectrum, FORWARD, scale);
        columns_in_place(s, spectrum, FORWARD);
    }
}

static void to_real(FvStream *s, FvImage real, FvImage spectrum, float scale)
{
    if (real.height == 1) {
        real_rows(s, real, spectrum, INVERSE, scale);
        return;
    }
    bool halves = has_short_columns(s, real);
    FvImage shape = fv_resized(spectrum, halves ? real.width / 2 + 1 : real.width, real.height);
    Scratch<float2> room(s, fv_sample_count(shape));
    FvImage rows = fv_planar(shape, room.get());
    if (halves)
        complex_pass(s, {fv_transposed(rows)}, whole_columns(spectrum), INVERSE, 1);
    else
        complex_rows(s, fv_transposed(rows), fv_transposed(spectrum), INVERSE, 1);
    real_rows(s, real, rows, INVERSE, scale);
}

void gpu_dft(FvStream *s, FvImage dst, FvImage src, bool inverse, float scale)
{
    if (dst.type != FV_C64) {
        to_real(s, dst, src, scale);
    } else if (src.type != FV_C64) {
        from_real(s, dst, src, scale);
    } else {
        Direction direction = inverse ? INVERSE : FORWARD;
        complex_rows(s, inverse ? dst : src, inverse ? src : dst, direction, scale);
        columns_in_place(s, dst, direction);
    }
}

void gpu_dft_rows(FvStream *s, FvImage dst, FvImage src)
{
    /* Not in pairs, or a loud row would leave its roundings in a quiet one. */
    complex_rows(s, src, dst, FORWARD, 1);
}
