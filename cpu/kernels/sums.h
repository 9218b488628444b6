/* Weighted sums of runs: the inner loops of the linear filters. `count` is a multiple of FV_STRIP,
 * and each sum adds its terms in order. Any thread may call it. */
#pragma once

#include "cpu/kernels/simd.h"

/* out[x] is the sum of weights[k] * run[x + k]. */
void fv_sum_along(float *out, const float *run, const float *weights, int taps, int count)
    FV_PER_ISA(fv_sum_along);

/* out[x] is the sum of weights[k] * rows[k][offset + x]. */
void fv_sum_down(float *out, float *const *rows, ptrdiff_t offset, const float *weights, int taps,
                 int count) FV_PER_ISA(fv_sum_down);
