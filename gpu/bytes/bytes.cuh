/* Fast routes from 8-bit gray or RGB to the same. Each returns false, having done nothing, where
 * it does not apply. */
#pragma once

#include "gpu/prelude.cuh"

bool separable_on_bytes(FvStream *s, FvImage dst, FvImage src, FvTaps along_x, FvTaps along_y,
                        FvBorder border);
bool median_on_bytes(FvStream *s, FvImage dst, FvImage src, int radius, FvBorder border);
