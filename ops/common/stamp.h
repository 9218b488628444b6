/* Laying one image over another. */
#pragma once

#include "backend/primitives.h"

/* A step's result: `in`, with `above` laid on with its top left at (left, top). Both have straight
 * alpha or none, and what overhangs is cut off. */
FvImage fv_stamp(FvExec *x, FvImage in, FvImage above, int left, int top, double opacity);

/* `overlay`, fitted inside a share of `in`. */
FvImage fv_stamp_scaled(FvExec *x, FvImage overlay, FvImage in, double share);
/* Copies of `overlay` with clear gaps, over all of `in`. One has its top left at (left, top). */
FvImage fv_stamp_tiled(FvExec *x, FvImage overlay, FvImage in, int gap_x, int gap_y, int left,
                       int top);
