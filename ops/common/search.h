/* Finding positions in an image. Each call waits, and only a few numbers come to the host. */
#pragma once

#include "backend/primitives.h"

/* The smallest rectangle around the pixels of `shape` where `condition` is not 0. The whole shape
 * where there is none, and in a dry run. */
FvRectangle fv_bounds_where(FvProgram *p, FvImage shape, FvValue condition);

typedef struct {
    int x, y;
    double value;
} FvPeak;

/* The greatest finite sample of one channel: of equals, the first in raster order. */
FvPeak fv_find_peak(FvExec *x, FvImage image);
