#include "ops/op.h"

#define OPS(X) X(fft) X(ifft) X(lowpass) X(highpass) X(bandpass)

FV_FAMILY(fourier, OPS);
