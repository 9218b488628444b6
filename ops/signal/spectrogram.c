#include "ops/common/images.h"
#include "ops/signal/axis.h"
#include "ops/signal/stft.h"

typedef struct {
    int length, hop, window;
    double rate;
    bool detrend;
} Spectrogram;

static const FvParam params[] = {
    FV_INTEGER(
        Spectrogram, length, 256, 2, 1 << 20,
        "Samples in a frame, or all if there are fewer; more sharpen frequency and blur time"),
    FV_STFT_PARAMS(Spectrogram),
    FV_OPTIONAL_REAL(Spectrogram, rate, 1e-9, 1e15,
                     "Samples a second, for a density per hertz and axes in seconds and hertz; "
                     "without it, the signal's own"),
};

/* The luma's rows, end to end. */
static FvImage as_one_row(FvExec *x, FvImage in)
{
    FvImage luma = fv_luma_image(x, in);
    if (luma.height == 1)
        return luma;
    if (!fv_is_planar(luma))
        luma = fv_copy(x, fv_floats(x, luma), luma);
    return fv_planar(fv_resized(luma, (int)fv_pixel_count(luma), 1), luma.data);
}

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Spectrogram *a = args;
    FvDescription *description = &x->description;
    if (in.type == FV_C64 && (in.kind == FV_SPECTRUM || in.channels > 1)) {
        fv_fail(x->error, FV_UNUSABLE,
                "Of complex numbers, spectrogram takes one signal of one channel. Send an (N,) "
                "array, or put ifft before it.");
        return in;
    }
    FvImage signal = as_one_row(x, fv_as_signal(x, in));
    description->is_array = description->has_columns = false;
    description->bins = (FvBins){0};
    fv_describe_no_scale(description);
    description->frames = fv_frames_of(signal.width, a->length, a->hop);
    if (fv_given(a->rate))
        description->rate = a->rate;
    FvImage power = fv_frame_powers(
        x, signal, (FvStft){description->frames, a->window, a->detrend, description->rate});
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
    .run_complex = run,
};
