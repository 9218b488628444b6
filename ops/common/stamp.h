/* Laying one image over another. */
#pragma once

#include "backend/primitives.h"

/* Writes into `out`, which already holds `in`, the part that `above` covers with its top left at
 * (left, top). `above` has straight alpha or none, and what overhangs is cut off. */
void fv_stamp(FvProgram *p, FvImage out, FvImage in, FvImage above, int left, int top,
              double opacity);
