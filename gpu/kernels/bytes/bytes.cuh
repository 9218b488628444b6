/* Fast routes for 8-bit gray or RGB. Each returns false, having done nothing, where
 * it does not apply. */
#pragma once

#include "gpu/kernels/weights.cuh"

bool separable_on_bytes(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                        FvBorder border);
bool median_on_bytes(FvStream *s, FvImage dst, FvImage src, int radius, FvBorder border);
bool lookup_on_bytes(FvStream *s, FvImage dst, FvImage src, FvImage table, FvDomain domain);
bool resample_on_bytes(FvStream *s, FvImage dst, FvImage src, FvSampling sampling_x,
                       FvSampling sampling_y, Weights along_x, Weights along_y);
