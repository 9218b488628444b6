/* The elementary functions of `map` over runs, within two units in the last place (for the cosine,
 * of 1). Operands outside the everyday range go to the C library, lane by lane. Runs are read and
 * written up to a multiple of FV_LANES. Any thread may call these. */
#pragma once

#include "cpu/kernels/simd.h"

void fv_log_run(float *to, const float *as, int count) FV_PER_ISA(fv_log_run);
void fv_exp_run(float *to, const float *as, int count) FV_PER_ISA(fv_exp_run);
void fv_cos_run(float *to, const float *as, int count) FV_PER_ISA(fv_cos_run);
void fv_pow_run(float *to, const float *as, const float *bs, int count) FV_PER_ISA(fv_pow_run);
