/* The least and the greatest sample of an image. */
#pragma once

#include "backend/primitives.h"

typedef struct {
    double low, high; /* NaN where no sample is finite, and in a dry run */
    double count;     /* of the finite samples */
} FvRange;

/* Of all channels together. Waits. */
FvRange fv_range(FvExec *x, FvImage image);

/* Whether floats of this range, of which nothing else is known, are intensities from 0 to 1. Waits,
 * and is false in a dry run, as the costlier answer. */
bool fv_holds_intensities(FvExec *x, FvImage colors);

/* The pixel with its colors mapped so that `low` becomes 0, and `high` 1. */
FvPixel fv_stretch(FvProgram *p, FvPixel pixel, double low, double high);

/* Refuses a parameter that is compared with the samples of `in`, where it lies above all that their
 * file could hold: its user is thinking in counts. */
bool fv_check_level(FvExec *x, FvImage in, const char *parameter, double level);
