#include "ops/op.h"

/* clang-format off */
#define OPS(X)                                                                               \
    X(fft) X(ifft) X(lowpass) X(highpass) X(bandpass) X(notch) X(fftmask) X(psd) X(register) \
    X(match)
/* clang-format on */

FV_FAMILY(fourier, OPS);
