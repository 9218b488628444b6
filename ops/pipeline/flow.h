/* The image on its way through the steps. Pointwise work gathers in one program, which runs only
 * when something needs the samples. The flow frees each image as the next takes its place. */
#pragma once

#include "core/delivery.h"
#include "ops/op.h"

typedef struct {
    FvExec *x;
    FvImage image;       /* the last one in memory */
    FvProgram *program;  /* work on it that has not run yet, or NULL */
    FvPixel pixel;       /* what that work gives */
    FvScope scope;       /* of the program */
    FvStacking stacking; /* of the delivery, once that has begun */
} FvFlow;

/* The shape of the image, with the pending work done. A caller may change its kind and alpha. */
FvImage *fv_flow_shape(FvFlow *flow);
/* Begins a program if there is none. Then add to `program`, and store the outcome in `pixel`. */
void fv_flow_defer(FvFlow *flow);
/* Defers, and gives the pixel as a pointwise step gets it. */
FvPixel fv_flow_pixel(FvFlow *flow);
/* Runs the pending work, if there is any, into planar floats. */
void fv_flow_settle(FvFlow *flow);
/* Ends `scope`, and goes on with `image`, which was made in it or is a view of the one before. */
void fv_flow_advance(FvFlow *flow, FvScope scope, FvImage image);

void fv_flow_set_alpha(FvFlow *flow, FvAlphaNeed need);
void fv_flow_set_scale(FvFlow *flow, FvScaleNeed need);

/* Ends the flow with an image in the delivery's form. */
FvImage fv_flow_deliver(FvFlow *flow, FvDelivery delivery);
