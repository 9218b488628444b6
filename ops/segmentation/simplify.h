/* Douglas and Peucker's method, for closed polygons on the host. */
#pragma once

#include "ops/common/overlay.h"

/* Drops points, in place, so that none lies farther than `tolerance` from what is left. The first
 * stays, and at least two more. `stack` has room for `count`. Returns the new count. */
int fv_simplify(FvExec *x, FvPoint *points, int count, double tolerance, int *stack);
