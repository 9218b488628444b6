#include "ops/op.h"

static FvImage run_fft(FvExec *x, FvImage in, const void *args)
{
    (void)args;
    FvImage shape = fv_retyped(in, FV_C64);
    shape.kind = fv_is_signal_or_its_spectrum(in) ? FV_SIGNAL_SPECTRUM : FV_SPECTRUM;
    if (shape.kind == FV_SIGNAL_SPECTRUM)
        x->description.bins = (FvBins){.length = in.width, .count = in.width};
    return fv_dft(x, fv_new(x, shape), in, false, 1);
}

typedef struct {
    bool real;
} Ifft;

static const FvParam ifft_params[] = {
    FV_FLAG(Ifft, real, true, "Give the real part alone; with false, complex numbers"),
};

static FvImage run_ifft(FvExec *x, FvImage in, const void *args)
{
    x->description.bins = (FvBins){0};
    double scale = 1 / (double)fv_pixel_count(in);
    if (!((const Ifft *)args)->real)
        return fv_dft(x, fv_new(x, in), in, true, scale);
    FvImage shape = fv_retyped(in, FV_F32);
    shape.kind = in.kind == FV_SIGNAL_SPECTRUM ? FV_SIGNAL : FV_IMAGE_2D;
    return fv_dft(x, fv_result(x, shape), in, true, scale);
}

const FvOpDef fv_op_fft = {
    .name = "fft",
    .summary = "Gives each channel's unscaled Fourier transform, at any size: complex numbers as "
               "NPY, and the centered log magnitude as an image",
    FV_EXAMPLES("fft", "gray/fft"),
    .volumes = FV_IN_3D,
    .run = run_fft,
    .run_complex = run_fft,
};

const FvOpDef fv_op_ifft = {
    .name = "ifft",
    .summary = "Undoes fft, and gives the real part",
    FV_PARAMS(Ifft, ifft_params),
    FV_EXAMPLES("fft/ifft"),
    .takes = FV_TAKES_SPECTRA,
    .gives = FV_GIVES_SCALED,
    .volumes = FV_IN_3D,
    .run = run_ifft,
};
