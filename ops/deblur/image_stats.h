/* What the solvers need to know of an image to set their own strength. */
#pragma once

#include "backend/primitives.h"

/* All are in the image's own units. */
typedef struct {
    double contrast; /* about 1 for a photo that spans 0..1; above 0 */
    double ceiling;  /* above it are clipped lights; infinite where there can be none */
    bool is_unit;    /* all samples lie in 0..1, as a camera's levels do */
} FvImageStats;

/* Waits for the device. A dry run finds clipped samples, which cost the most. */
FvImageStats fv_image_stats(FvExec *x, FvImage image);

/* The image, with its channel's mean for each sample that is NaN or infinite. */
FvImage fv_finite_image(FvExec *x, FvImage image);

/* The share of the pixels in each window that have a color above `level`. Returns dst. */
FvImage fv_clipped_share(FvExec *x, FvImage dst, FvImage image, double level, int radius_x,
                         int radius_y);

/* The means of width by height equal blocks. */
FvImage fv_averaged(FvExec *x, FvImage image, int width, int height);
