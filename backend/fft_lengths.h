/* The lengths that padded FFTs use: fast ones, and few, so that the CPU reuses its plans. */
#pragma once

#include "core/base.h"

FV_BEGIN_C

/* The first rung at or above `length`. Rungs are 1 (a signal's height), then multiples of 32 with
 * no prime factor above 7. From 256 on, none is more than a fifth above the one before. */
int fv_fft_length(int length);

FV_END_C
