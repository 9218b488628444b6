/* Findings drawn over an image. The host has the findings, so it draws them into a mask, and only
 * that goes to the back end. */
#pragma once

#include "ops/common/images.h"
#include "ops/op.h"

#define FV_CANVAS(Args)                                                                         \
    FV_OPTIONAL_IMAGE(Args, canvas, FV_BACKDROP,                                                \
                      "An image of the same size to draw the findings on, which is then the "   \
                      "step's result. Without it, a last step draws on its input for a format " \
                      "such as png")

typedef struct {
    FvExec *x;
    FvImage canvas, ink; /* the ink is bytes in host memory, until the scope ends */
    int pen;             /* the width of a line, in pixels */
    size_t dots;
} FvOverlay;

/* False where nothing is to be drawn, and the step returns `in`. `canvas` may be absent. */
bool fv_overlay_begin(FvExec *x, FvOverlay *overlay, FvImage in, FvImage canvas);
/* Call it only while the run is live. The points lie near the image, if not in it. */
void fv_overlay_line(FvOverlay *overlay, FvPoint from, FvPoint to);
/* The step's result: the canvas in RGB, with its alpha. */
FvImage fv_overlay_end(const FvOverlay *overlay);
