/* A region's shape from its row of sums, as scikit-image's regionprops defines it. */
#pragma once

#include "backend/primitives.h"

typedef struct {
    double major, minor; /* the axes of the ellipse or ellipsoid that has its second moments */
    double diameter;     /* of the disk or ball of its size */
    /* In a plane only. The first is NaN where pixels are not square. */
    double perimeter, eccentricity, orientation;
} FvRegionShape;

/* `stats` has one label's FV_REGION_STATS. Lengths are in the units of `voxel`. */
FvRegionShape fv_region_shape_of(const double *stats, FvVoxel voxel, bool is_volume);
