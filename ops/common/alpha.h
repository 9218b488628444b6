/* For linear filters that keep the alpha: derivatives, high-pass filters and sharpening. As far as
 * a neighbor is clear, it counts as having the color of the pixel that is being computed. So hidden
 * colors play no part, an outline makes no halo, and an opaque image gives what its colors do.
 *
 * Filter all channels of fv_split_alpha(in) alike, and give the outcome to fv_restore_alpha. `in`
 * has straight alpha or none, and with none these functions cost nothing. */
#pragma once

#include "backend/primitives.h"

/* Premultiplied colors, and 1 - alpha in the place of alpha. */
FvImage fv_split_alpha(FvExec *x, FvImage in);
FvPixel fv_restore_alpha(FvProgram *p, FvPixel filtered, FvImage in);

/* For a step that ends with its filter: where the filter writes, and then what the step returns. */
FvImage fv_filter_target(FvExec *x, FvImage in);
FvImage fv_filter_result(FvExec *x, FvImage target, FvImage in);
