#include "ops/fourier/response.h"
#include "ops/op.h"

typedef struct {
    bool center;
} Psd;

static const FvParam params[] = {
    FV_FLAG(Psd, center, false, "Put frequency 0 in the middle, and not first as fft does"),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const Psd *a = args;
    FvImage colors = fv_colors(in), spectrum = fv_spectrum(x, colors);
    FvProgram *p = fv_program(x);
    FvPixel pixel = {.shape = colors};
    for (int c = 0; c < colors.channels; c++)
        pixel.at[c] =
            fv_scale(p, fv_squared_magnitude(p, spectrum, c), 1 / (double)fv_pixel_count(in));
    FvImage power = fv_map(p, fv_floats(x, colors), pixel);
    return a->center ? fv_center_spectrum(x, fv_result(x, power), power) : power;
}

const FvOpDef fv_op_psd = {
    .name = "psd",
    .summary = "Gives each color's power spectrum (periodogram): the squared magnitude of fft over "
               "the number of pixels",
    FV_PARAMS(Psd, params),
    FV_EXAMPLES("gray/psd:center=true/log/normalize"),
    .recolors = true,
    .gives = FV_GIVES_QUANTITY,
    .run = run,
};
