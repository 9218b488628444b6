#include "ops/signal/stft.h"

#include "ops/common/images.h"
#include "ops/fourier/response.h"

enum { BAND_SAMPLES = 1 << 25 }; /* of the frames that are transformed at once */

FvFrames fv_frames_of(int samples, int length, int hop)
{
    length = FV_MIN(length, samples);
    return (FvFrames){length, fv_given(hop) ? hop : FV_DIV_UP(length, 2)};
}

static FvImage windowed(FvExec *x, FvImage frames, FvImage weights, bool detrends)
{
    FvImage out = fv_workspace(x, fv_retyped(frames, FV_F32));
    FvProgram *p = fv_program(x);
    FvValue sample = fv_sample(p, frames, 0);
    if (detrends) {
        FvImage last =
            fv_window(fv_prefix_sum(x, out, frames), frames.width - 1, 0, 1, frames.height);
        FvImage means = fv_map_value(p, fv_workspace(x, last),
                                     fv_div(p, fv_sample(p, last, 0), fv_const(p, frames.width)));
        p = fv_program(x);
        sample = fv_sub(p, fv_sample(p, frames, 0), fv_sample(p, means, 0));
    }
    return fv_map_value(p, out, fv_mul(p, sample, fv_sample(p, weights, 0)));
}

static FvImage transformed(FvExec *x, FvImage frames, FvImage weights, bool detrends)
{
    FvImage faded = windowed(x, frames, weights, detrends);
    return fv_dft_rows(x, fv_workspace(x, fv_retyped(faded, FV_C64)), faded);
}

/* Each frequency counts for its negative too, but for 0 and the last of an even length. */
static FvValue one_sided_power(FvProgram *p, FvImage spectrum)
{
    FvValue column = fv_column(p);
    FvValue paired = fv_mul(p, column, fv_sub(p, column, fv_const(p, spectrum.width / 2.0)));
    FvImage half = fv_window(spectrum, 0, 0, spectrum.width / 2 + 1, spectrum.height);
    return fv_mul(p, fv_squared_magnitude(p, half, 0),
                  fv_select(p, paired, fv_const(p, 2), fv_const(p, 1)));
}

/* From the transforms of the real parts and of the imaginary ones. */
static FvValue two_sided_power(FvProgram *p, FvImage of_real, FvImage of_imaginary)
{
    FvValue real = fv_sub(p, fv_sample(p, fv_real_part(of_real), 0),
                          fv_sample(p, fv_imaginary_part(of_imaginary), 0));
    FvValue imaginary = fv_add(p, fv_sample(p, fv_imaginary_part(of_real), 0),
                               fv_sample(p, fv_real_part(of_imaginary), 0));
    return fv_mul_add(p, real, real, fv_mul(p, imaginary, imaginary));
}

static void put_power(FvExec *x, FvImage dst, FvImage frames, FvImage weights, FvImage energy,
                      FvStft stft)
{
    FvProgram *p = fv_program(x);
    FvValue power;
    if (frames.type == FV_C64) {
        FvImage of_real = transformed(x, fv_real_part(frames), weights, stft.detrends);
        power = two_sided_power(p, of_real,
                                transformed(x, fv_imaginary_part(frames), weights, stft.detrends));
    } else {
        power = one_sided_power(p, transformed(x, frames, weights, stft.detrends));
    }
    FvValue divisor = fv_scale(p, fv_sample(p, energy, 0), stft.rate ? stft.rate : 1);
    fv_map_value(p, dst, fv_div(p, power, divisor));
}

FvImage fv_frame_powers(FvExec *x, FvImage signal, FvStft stft)
{
    int length = stft.frames.length, count = (signal.width - length) / stft.frames.hop + 1;
    int bins = signal.type == FV_C64 ? length : length / 2 + 1;
    FvImage power = fv_floats(x, fv_shape(bins, count, 1, FV_F32));
    FvImage frames = fv_resized(signal, length, count);
    frames.y_stride = stft.frames.hop * frames.x_stride;

    FvProgram *p = fv_program(x);
    FvImage row = fv_shape(length, 1, 1, FV_F32);
    FvValue weight = fv_window_weight(p, fv_column(p), length, stft.window, true);
    FvImage weights = fv_map_value(p, fv_workspace(x, row), weight);
    FvImage squares = fv_map_value(p, fv_workspace(x, row), fv_mul(p, weight, weight));
    FvImage energy = fv_moment(fv_moments(x, squares), FV_MOMENT_SUM);

    int band = BAND_SAMPLES / length;
    for (int top = 0; top < count && fv_checkpoint(x, (double)top / count); top += band) {
        FvScope scope = fv_scope(x);
        int rows = FV_MIN(band, count - top);
        put_power(x, fv_window(power, 0, top, bins, rows), fv_window(frames, 0, top, length, rows),
                  weights, energy, stft);
        fv_scope_end(x, scope);
    }
    return power;
}
