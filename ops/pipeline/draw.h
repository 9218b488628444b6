/* Images of what is not an image. Each replaces the flow's image, and leaves its last
 * arithmetic pending, to run in one pass with the conversion for the encoder. */
#pragma once

#include "ops/pipeline/flow.h"

/* Label 0 is black, and the others get bright colors that differ much from one to the next. */
void fv_draw_labels(FvFlow *flow);
/* log(1 + magnitude), scaled to its peak, with frequency 0 in the middle as fftshift puts it. */
void fv_draw_spectrum(FvFlow *flow);
/* Scaled to its peak. */
void fv_draw_kernel(FvFlow *flow);
