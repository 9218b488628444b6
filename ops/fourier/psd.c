#include "ops/fourier/response.h"
#include "ops/signal/axis.h"
#include "ops/signal/stft.h"

typedef struct {
    bool center, detrend;
    int length, hop, window;
} Psd;

static const FvParam params[] = {
    FV_FLAG(Psd, center, false, "Put frequency 0 in the middle, and not first as fft does"),
    FV_OPTIONAL_INTEGER(Psd, length, 2, 1 << 20,
                        "For a signal: average frames of this many samples, by Welch's method, "
                        "into a power density for each frequency from 0"),
    FV_STFT_PARAMS(Psd),
};

static FvImage periodogram(FvExec *x, FvImage in)
{
    FvImage colors = fv_colors(in), spectrum = fv_spectrum(x, colors);
    if (fv_is_signal_or_its_spectrum(in))
        x->description.bins = (FvBins){.length = in.width, .count = in.width};
    colors.kind = fv_is_signal_or_its_spectrum(in) ? FV_SIGNAL
                  : in.type == FV_C64              ? FV_IMAGE_2D
                                                   : in.kind;
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = colors};
    for (int c = 0; c < colors.channels; c++)
        pixel.at[c] =
            fv_scale(p, fv_squared_magnitude(p, spectrum, c), 1 / (double)fv_pixel_count(in));
    return fv_map(p, fv_floats(x, colors), pixel);
}

static FvImage welch(FvExec *x, FvImage in, const Psd *a)
{
    FvDescription *description = &x->description;
    FvImage signal = fv_as_signal(x, fv_colors(in));
    if (!fv_is_signal_or_its_spectrum(signal)) {
        fv_fail_parameter(x->error, FV_UNUSABLE, "length",
                          "length is for signals, and this is an image. Leave it out.");
        return in;
    }
    FvStft stft = {fv_frames_of(signal.width, a->length, a->hop), a->window, a->detrend,
                   description->rate};
    int length = stft.frames.length, count = in.type == FV_C64 ? length : length / 2 + 1;
    description->bins = (FvBins){length, 0, count, in.type != FV_C64};
    description->has_columns = false;
    FvImage out = fv_floats(x, fv_resized(signal, count, 1));
    out.kind = FV_SIGNAL;
    for (int c = 0; c < out.channels; c++) {
        FvScope scope = fv_scope(x);
        FvImage powers = fv_transposed(fv_frame_powers(x, fv_channel(signal, c), stft));
        FvImage sums = fv_window(fv_prefix_sum(x, powers, powers), powers.width - 1, 0, 1, count);
        FvProgram *p = fv_program(x);
        fv_map_value(p, fv_channel(out, c),
                     fv_scale(p, fv_sample(p, fv_transposed(sums), 0), 1.0 / powers.width));
        fv_scope_end(x, scope);
    }
    return out;
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Psd *a = args;
    FvImage power = fv_given(a->length) ? welch(x, in, a) : periodogram(x, in);
    fv_describe_no_scale(&x->description);
    FvBins *bins = &x->description.bins;
    if (!a->center || bins->is_one_sided || fv_failed(x->error))
        return power;
    bins->first = -(bins->length / 2);
    return fv_center_spectrum(x, fv_result(x, power), power);
}

const FvOpDef fv_op_psd = {
    .name = "psd",
    .summary = "Gives each color's power spectrum (periodogram): the squared magnitude of fft over "
               "the number of pixels. With length, Welch's estimate for a signal",
    FV_PARAMS(Psd, params),
    FV_EXAMPLES("gray/psd:center=true/log/normalize"),
    .recolors = true,
    .gives = FV_GIVES_QUANTITY,
    .run = run,
    .run_complex = run,
};
