/* A first, quick look at an image: how its slopes grow from coarse scales to fine ones, in each
 * direction and in each tile. Those of a sharp edge keep growing, and those of a blurred one stop.
 */
#pragma once

#include "ops/deblur/image_stats.h"

/* What the models see. Nearly all are logarithms of ratios, so exposure does not matter. */
typedef enum {
    /* For each of three octaves: the growth in the softest direction, and in the sharpest. */
    FV_GROWTH,
    /* The same for the two finest octaves together, with the tiles around clipped lights. */
    FV_LIT_GROWTH = FV_GROWTH + 6,
    /* For each octave: the growth of the slopes' plain energy, in which texture counts more. */
    FV_TEXTURE_GROWTH = FV_LIT_GROWTH + 2,
    /* Among tiles with edges, in the softest direction: the 10th, 50th, 90th and 99th percentile.
     */
    FV_TILE_GROWTH = FV_TEXTURE_GROWTH + 3,
    FV_TILE_ANISOTROPY = FV_TILE_GROWTH + 4,
    FV_STEEPNESS,      /* of the steepest tiles, in their softest direction */
    FV_ISOTROPY,       /* of the coarse slopes */
    FV_BUSY_SHARE,     /* of the tiles, that hold edges */
    FV_GRAIN,          /* the slopes of the quiet tiles */
    FV_GRAIN_FINENESS, /* an enlargement has no fine grain */
    FV_FINENESS,
    FV_FLAT_SHARE, /* of the pixels, that are exactly flat, as only a computer draws them */
    FV_LIT_SHARE,  /* of the edges, that lie by clipped lights */
    FV_SURVEY_FEATURES
} FvSurveyFeature;

/* The Gaussian that would soften a sharp step into the image's edges. */
typedef struct {
    double along, across; /* variances; that of a crisp photo is a little under 0 */
    double angle;         /* in radians, from x toward y */
} FvSoftness;

typedef struct {
    double features[FV_SURVEY_FEATURES];
    FvImageStats stats;
    FvSoftness softness;
    bool is_flat;
    bool is_dark;   /* but for its lights, whose streaks look sharp however the camera shook */
    bool has_edges; /* above the grain, and in more than one direction */
} FvSurvey;

/* Waits for the device. A dry run finds nothing. */
FvSurvey fv_survey(FvExec *x, FvImage image);

/* Of square tiles, which grow with an image so that it has about this many at most. */
enum { FV_SURVEY_TILES = 1200 };
double fv_survey_tile_side(FvImage image);
