#include "ops/common/alpha.h"
#include "ops/common/images.h"
#include "ops/fourier/response.h"
#include "ops/op.h"

typedef struct {
    FvImage mask;
} FftMask;

static const FvParam params[] = {
    FV_IMAGE(FftMask, mask, FV_PLAIN,
             "The gain of each frequency, laid out as the image that fft gives"),
};

static FvImage run(FvExec *x, FvImage in, const void *args)
{
    const FftMask *a = args;
    if (!fv_check_size(x, in, a->mask, "mask"))
        return in;
    FvImage mask = fv_luma_image(x, a->mask);
    FvImage gains = fv_uncenter_spectrum(x, fv_floats(x, mask), mask);
    FvImage spectrum = fv_spectrum(x, fv_split_alpha(x, in));
    return fv_filter_result(x, fv_filter_and_invert(x, fv_filter_target(x, in), spectrum, gains),
                            in);
}

const FvOpDef fv_op_fftmask = {
    .name = "fftmask",
    .summary = "Multiplies the spectrum by a mask, such as one painted over the image of fft",
    FV_PARAMS(FftMask, params),
    FV_EXAMPLES("fftmask:mask=image"),
    .gives = FV_GIVES_SCALED,
    .run = run,
};
