/* cuFFT's plans, shared by all streams. A first plan of a length can take most of a second, so the
 * ones that images need are few, and made ahead. Any thread may call this. */
#pragma once

#include "gpu/runtime/stream.cuh"

#include <cufft.h>

struct FftShape {
    cufftType type;
    int width, height, batch;
};

/* Complex lines of one length, a power of two. Each length has one batch size, hence one plan. */
FftShape fft_line_batch(int length);

/* Queues a gapless transform. Only CUFFT_C2C looks at `direction`. */
void fft_execute(FvStream *s, FftShape shape, void *dst, void *src, int direction);

FftPlans *fft_plans_create();
void fft_plans_destroy(FftPlans *plans);
/* Makes the plan for this step, counted from 0. False once no step follows. */
bool fft_plans_warm_up(FftPlans *plans, int step);
uint64_t fft_plans_made(FftPlans *plans);
