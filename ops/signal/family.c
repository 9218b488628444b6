#include "ops/op.h"

/* clang-format off */
#define OPS(X)                                                                    \
    X(cumsum) X(diff) X(window) X(fir) X(resample) X(correlate) X(spectrogram) \
    X(peaks) X(crossings) X(plot)
/* clang-format on */

FV_FAMILY(signal, OPS);
