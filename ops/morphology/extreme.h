/* The least or the greatest sample under a flat shape, each channel on its own. A square takes one
 * pass for each 50 of its radius, and a disk one that reads two samples for each of its rows. */
#pragma once

#include "backend/primitives.h"

typedef enum { FV_SQUARE, FV_DISK } FvStructure;

typedef struct {
    int radius;
    FvStructure shape; /* a disk holds the offsets with x^2 + y^2 <= radius^2 */
    FvBorder border;
    int radius_z; /* in a volume, where the shapes are a box and an ellipsoid; or FV_ABSENT */
} FvElement;

/* Both return dst. A signal is swept along x only. */
FvImage fv_erode(FvExec *x, FvImage dst, FvImage src, FvElement element);
FvImage fv_dilate(FvExec *x, FvImage dst, FvImage src, FvElement element);
/* Nothing beyond the edges counts. */
FvImage fv_dilate_rectangle(FvExec *x, FvImage dst, FvImage src, int radius_x, int radius_y);

/* A new image that holds any of `image`'s samples exactly, in as few bytes as that takes. */
FvImage fv_exact_scratch(FvExec *x, FvImage image);
