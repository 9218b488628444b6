/* What the wrappers in backend/families share. */
#pragma once

#include "backend/primitives.h"

/* What one sample's trip through memory costs, in multiply-adds. */
#define PASS 40.0

static inline const FvPrimitives *run(const FvExec *x)
{
    return x->device->backend->run;
}

static inline double samples(FvImage image)
{
    return (double)fv_sample_count(image);
}

/* What a primitive that knows only planes gets of a volume: all as one tall image, or plane z. */
static inline FvImage planes_or_one(FvImage image, bool stacks, int z)
{
    return stacks ? fv_stacked_planes(image) : fv_plane(image, z);
}

/* Each counts a call's work and scratch, and says whether to make it. */
static inline bool enqueue_call(FvExec *x, FvCall call, double work)
{
    /* After a failure, the shapes may be empty or huge. */
    return !fv_failed(x->error) && fv_enqueue(x, work, run(x)->scratch(&call));
}

static inline bool enqueue_window(FvExec *x, FvPrimitiveId primitive, FvImage dst, FvImage src,
                                  int window_x, int window_y, double work)
{
    return enqueue_call(x, (FvCall){primitive, dst, src, window_x, window_y, false}, work);
}

static inline bool enqueue(FvExec *x, FvPrimitiveId primitive, FvImage dst, FvImage src,
                           double work)
{
    return enqueue_window(x, primitive, dst, src, 1, 1, work);
}

/* A flood fill runs to a fixed point, so this is the work of an ordinary image. It checks the
 * deadline itself. */
static inline bool enqueue_flood(FvExec *x, FvPrimitiveId primitive, FvImage dst)
{
    if (fv_pixel_count(dst) > FV_MAX_FLOOD_PIXELS)
        fv_fail(x->error, FV_TOO_LARGE, "This step needs an image of under a billion pixels.");
    return enqueue(x, primitive, dst, dst, (double)fv_pixel_count(dst) * 100 * PASS);
}
