/* The Euclidean distance transform of images and volumes whose samples need not be cubes. */
#pragma once

#include "ops/op.h"

/* The sides of the present step's samples. It fails where the request's `voxel` is only a plane's.
 */
FvVoxel fv_measuring_voxel(FvExec *x, FvImage in);

/* Those sides for distances: in micrometers in a volume that has a
 * scale, or where the request gives `voxel`, and else 1. */
FvVoxel fv_distance_voxel(FvExec *x, FvImage in);

/* Gives each sample of one channel its distance to the nearest zero. Returns dst. */
FvImage fv_distances(FvExec *x, FvImage dst, FvImage mask, FvVoxel voxel);
