/* A spanning forest of regions on the host, and its division into segments. It has a node for each
 * region, so it is small beside the image. Its memory goes with the scope. */
#pragma once

#include "ops/graph/regions.h"

typedef struct FvForest FvForest;

/* Waits. `areas` and `colors` are rows with a pixel for each vertex. NULL unless the run is live.
 */
FvForest *fv_forest_fetch(FvExec *x, const FvGraphResult *tree, FvImage areas, FvImage colors);

/* Until there are `count` trees, cuts the edge that most lessens the variance of color in them. */
void fv_forest_cut(FvExec *x, FvForest *forest, int count);

/* Numbers the trees from 0, by their smallest vertices. Returns how many there are. */
int fv_forest_number(FvForest *forest, float *numbers);
