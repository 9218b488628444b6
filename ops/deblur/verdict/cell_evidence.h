/* What a restoration did to each cell of an image. The right PSF gathers each slope into an edge,
 * and explains the image. Where it does not fit, or the image was sharp already, it adds ripples.
 */
#pragma once

#include "ops/deblur/image_stats.h"
#include "ops/deblur/psf.h"

/* Most are logarithms of ratios. */
typedef enum {
    FV_CHANGE,       /* from the image to the restoration */
    FV_MISFIT,       /* of the restoration, when blurred again, over that of most cells */
    FV_MISFIT_SHARE, /* the same over the change */
    FV_SLOPES,       /* their RMS in the image */
    FV_STEEPENING,   /* how that grew */
    FV_RIPPLING,     /* how their mean grew */
    FV_FOCUSING,     /* the first less the second, as ripples gather nothing */
    FV_SOFTENING,    /* how their RMS falls if the PSF blurs the image: much, if that was sharp */
    FV_EXCESS,       /* light below black or above white */
    FV_CLIPPED_SHARE,
    FV_INNER_SHARE, /* out of the frame's reach */
    FV_CELL_FEATURES
} FvCellFeature;

/* Lives until the scope ends. */
typedef struct {
    int columns, rows;
    int reach;           /* of the PSF's ripples, in cells */
    const double *means; /* NULL in a dry run */
    double usual_misfit;
} FvCells;

/* Waits for the device. */
FvCells fv_compare_cells(FvExec *x, FvImage image, FvImage restored, FvPsf psf, double gamma,
                         FvImageStats stats);

/* Of the cells within `radius` of one, together. */
void fv_weigh_cells(double features[FV_CELL_FEATURES], const FvCells *cells, int index, int radius);
