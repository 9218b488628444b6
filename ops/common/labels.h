/* Pictures of labels: one channel of I32, with 0 for the background. */
#pragma once

#include "backend/primitives.h"

FvImage fv_labels_shape(FvImage like);

/* Numbers the connected sets of a mask's non-zero pixels, and reports their `count`. */
FvImage fv_numbered(FvExec *x, FvImage mask, bool diagonals);
