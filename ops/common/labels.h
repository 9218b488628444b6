/* Images of labels: one channel of I32, with 0 for the background. */
#pragma once

#include "backend/primitives.h"

enum { FV_HIGHEST_FLOAT_LABEL = 1 << 24 }; /* floats hold every whole number up to here */

FvImage fv_labels_shape(FvImage like);

/* The present step's input as labels. They are often saved as a gray PNG or TIFF, or as floats, so
 * any one channel of whole numbers will do. Waits, and fails the job for the rest, and for a mask
 * unless it is allowed. */
FvImage fv_as_labels(FvExec *x, FvImage in, bool allows_mask);

/* Numbers the connected sets of a mask's non-zero pixels, and reports their `count`. */
FvImage fv_numbered(FvExec *x, FvImage mask, bool diagonals);
