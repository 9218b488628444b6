/* Whether a part of a soft image is in focus. One blur all over takes about the same share of the
 * finest detail from every part, so a part that keeps far more than the rest did not have it. */
#pragma once

#include "backend/primitives.h"

/* `gray` is finite. Waits for the device. */
bool fv_has_part_in_focus(FvExec *x, FvImage gray, double contrast);
