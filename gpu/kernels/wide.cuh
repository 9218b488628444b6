/* Sums, minima and maxima of wide windows, at nearly the same cost for any width: a pass down the
 * columns, and one along the rows. As in van Herk's method nothing is ever taken out of a total, so
 * what is huge or not finite stays within its windows. */
#pragma once

#include "gpu/runtime/prelude.cuh"

enum Folding { FOLD_MEAN, FOLD_MINIMUM, FOLD_MAXIMUM };

void fold_wide_windows(FvStream *s, FvImage dst, FvImage src, int radius_x, int radius_y,
                       Folding folding, FvBorder border);
