/* SLIC: k-means on position and color, in which a pixel tries only the centers near it. */
#pragma once

#include "ops/graph/regions.h"

enum { FV_MAX_SUPERPIXELS = 20000, FV_SLIC_ROUNDS = 10 };

#define FV_COMPACTNESS(Args)                   \
    FV_REAL(Args, compactness, 10, 0.01, 1000, \
            "Higher gives squarer superpixels, and lower ones that follow color")

typedef struct {
    int count;
    double compactness;
    int iterations;
} FvSlic;

/* Connected labels from 1 in raster order, for what fv_lab_colors gives. Sets one F64 to their
 * count. */
FvImage fv_superpixels(FvExec *x, FvImage count, FvImage colors, FvSlic slic);
