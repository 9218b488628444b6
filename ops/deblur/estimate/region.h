/* Where in a large photo its blur shows best. */
#pragma once

#include "backend/primitives.h"

/* How much edge, in every direction, each cell of a grid holds. It lives until the scope ends. */
typedef struct {
    FvImage gray;
    int columns, rows;
    const double *tensor; /* planes of the mean xx, yy and xy of the gradient; NULL in a dry run */
} FvEdgeMap;

FvEdgeMap fv_edge_map(FvExec *x, FvImage gray);

/* The view of the image with the most edges, among those that have about side * side pixels. */
FvImage fv_best_region(const FvEdgeMap *map, int side);
