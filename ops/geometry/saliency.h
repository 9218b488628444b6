/* Smart cropping: which part of an image draws the eye. */
#pragma once

#include "backend/primitives.h"

/* Of an image's width and height. */
typedef struct {
    double x, y;
} FvShares;

/* The middle of the best window of the size `kept`. `image` is premultiplied or opaque. It waits.
 * In a dry run, and where nothing stands out, it gives the image's middle. */
FvShares fv_most_salient(FvExec *x, FvImage image, FvShares kept);
