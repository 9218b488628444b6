/* Filters of a volume whose window is not separable. Each works on a padded copy of one channel at
 * a time, and returns dst. */
#pragma once

#include "backend/volumes/volumes.h"
#include "ops/op.h"

enum { FV_MAX_BALL_RADIUS = 100 };

/* Rows of a step's table, for a step whose `radius` or `sigma` may differ along z. */
#define FV_RADIUS_Z(Args, max)                  \
    FV_OPTIONAL_INTEGER(Args, radius_z, 0, max, \
                        "In a volume, how many planes it reaches; radius if left out")

static inline FvTriple fv_radii(int radius, int radius_z)
{
    return (FvTriple){radius, radius, fv_given(radius_z) ? radius_z : radius};
}

/* Convolves as SciPy does, with weights on the host, which a dry run may lack. */
FvImage fv_convolve_3d(FvExec *x, FvImage dst, FvImage src, const double *weights, FvTriple size,
                       double gain, FvBorder border);

/* The sample of each box that has this share of the others below it. */
FvImage fv_percentile_3d(FvExec *x, FvImage dst, FvImage src, FvTriple radius, double percent,
                         FvBorder border);

/* The least or the greatest sample within an ellipsoid. */
FvImage fv_ball_extreme(FvExec *x, FvImage dst, FvImage src, FvTriple radius, bool greatest,
                        FvBorder border);
