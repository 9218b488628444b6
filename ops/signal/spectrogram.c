/* The one-sided power density of overlapping frames, as scipy.signal.spectrogram gives it. */
#include "ops/common/images.h"
#include "ops/fourier/response.h"
#include "ops/op.h"
#include "ops/signal/axis.h"
#include "ops/signal/window.h"

enum { BAND_SAMPLES = 1 << 25 }; /* of the frames that are transformed at once */

typedef struct {
    int length, hop, window;
    double rate;
    bool detrend;
} Spectrogram;

static const FvParam params[] = {
    FV_INTEGER(
        Spectrogram, length, 256, 2, 1 << 20,
        "Samples in a frame, or all if there are fewer; more sharpen frequency and blur time"),
    FV_OPTIONAL_INTEGER(Spectrogram, hop, 1, FV_MAX_SIDE,
                        "From one frame to the next; without it, half the length"),
    FV_CHOICE(Spectrogram, window, 0, fv_window_names, "How each frame fades toward its ends"),
    FV_OPTIONAL_REAL(Spectrogram, rate, 1e-9, 1e15,
                     "Samples a second, for a density per hertz and axes in seconds and hertz"),
    FV_FLAG(Spectrogram, detrend, true, "Take each frame's mean away first"),
};

/* An image's rows, end to end. */
static FvImage samples_of(FvExec *x, FvImage in)
{
    FvImage luma = fv_luma_image(x, in);
    if (luma.height > 1 && !fv_is_planar(luma))
        luma = fv_copy(x, fv_floats(x, luma), luma);
    return luma;
}

static FvImage windowed(FvExec *x, FvImage frames, FvImage weights, bool detrend)
{
    FvImage out = fv_workspace(x, fv_retyped(frames, FV_F32));
    FvProgram *p = fv_program(x);
    FvValue sample = fv_sample(p, frames, 0);
    if (detrend) {
        FvImage last =
            fv_window(fv_prefix_sum(x, out, frames), frames.width - 1, 0, 1, frames.height);
        FvImage means = fv_map_value(p, fv_workspace(x, last),
                                     fv_div(p, fv_sample(p, last, 0), fv_const(p, frames.width)));
        p = fv_program(x);
        sample = fv_sub(p, fv_sample(p, frames, 0), fv_sample(p, means, 0));
    }
    return fv_map_value(p, out, fv_mul(p, sample, fv_sample(p, weights, 0)));
}

/* Each frequency counts for its negative too, but for 0 and the last of an even length. */
static void put_power(FvExec *x, FvImage dst, FvImage frames, FvImage energy, double rate)
{
    FvImage spectrum = fv_dft_rows(x, fv_workspace(x, fv_retyped(frames, FV_C64)), frames);
    FvProgram *p = fv_program(x);
    FvValue column = fv_column(p);
    FvValue paired = fv_mul(p, column, fv_sub(p, column, fv_const(p, frames.width / 2.0)));
    FvValue gain = fv_div(p, fv_select(p, paired, fv_const(p, 2 / rate), fv_const(p, 1 / rate)),
                          fv_sample(p, energy, 0));
    FvImage half = fv_window(spectrum, 0, 0, dst.width, dst.height);
    fv_map_value(p, dst, fv_mul(p, fv_squared_magnitude(p, half, 0), gain));
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Spectrogram *a = args;
    in = fv_as_signal(x, in);
    x->description.is_array = x->description.has_columns = false;
    size_t count = fv_pixel_count(in);
    int length = (int)FV_MIN((size_t)a->length, count);
    int hop = fv_given(a->hop) ? a->hop : FV_DIV_UP(length, 2);
    int frame_count = (int)((count - length) / hop + 1);
    FvImage power = fv_floats(x, fv_shape(length / 2 + 1, frame_count, 1, FV_F32));

    FvImage frames = fv_resized(samples_of(x, in), length, frame_count);
    frames.x_stride = in.height > 1 ? 1 : frames.x_stride;
    frames.y_stride = hop * frames.x_stride;
    FvProgram *p = fv_program(x);
    FvImage row = fv_shape(length, 1, 1, FV_F32);
    FvValue weight = fv_window_weight(p, fv_column(p), length, a->window, true);
    FvImage weights = fv_map_value(p, fv_workspace(x, row), weight);
    FvImage squares = fv_map_value(p, fv_workspace(x, row), fv_mul(p, weight, weight));
    FvImage energy = fv_moment(fv_moments(x, squares), FV_MOMENT_SUM);

    int band = BAND_SAMPLES / length;
    for (int top = 0; top < frame_count && fv_checkpoint(x, (double)top / frame_count);
         top += band) {
        FvScope scope = fv_scope(x);
        int rows = FV_MIN(band, frame_count - top);
        put_power(x, fv_window(power, 0, top, power.width, rows),
                  windowed(x, fv_window(frames, 0, top, length, rows), weights, a->detrend), energy,
                  fv_given(a->rate) ? a->rate : 1);
        fv_scope_end(x, scope);
    }
    x->description.frames = (FvFrames){length, hop};
    if (fv_given(a->rate))
        x->description.rate = a->rate;
    power.kind = FV_SPECTROGRAM;
    return fv_transposed(power);
}

const FvOpDef fv_op_spectrogram = {
    .name = "spectrogram",
    .summary = "Gives the power density of the short-time Fourier transform (STFT), with a column "
               "for each frame and a row for each frequency from 0; as an image, a chart in "
               "decibels. An image's rows count as one signal",
    FV_PARAMS(Spectrogram, params),
    FV_EXAMPLES("spectrogram:length=512,rate=8000"),
    .recolors = true,
    .alpha = FV_WANTS_EITHER,
    .gives = FV_GIVES_QUANTITY,
    .run = run,
};
