#include "ops/op.h"

/* In the order in which /v1/ops and the reference list them. */
/* clang-format off */
#define FAMILIES(X)                                                                      \
    X(linear) X(denoise) X(fourier) X(deblur) X(geometry) X(color) X(tone) X(arithmetic) \
    X(threshold) X(morphology) X(segmentation) X(graph) X(features) X(measure) X(volume) \
    X(signal)
/* clang-format on */

#define DECLARE(name) extern const FvFamily fv_family_##name;
#define LIST(name) &fv_family_##name,

FAMILIES(DECLARE)
const FvFamily *const fv_families[] = {FAMILIES(LIST) NULL};

const char *const fv_border_names[] = {"reflect", "nearest", "wrap", "zero", NULL};
