/* What the files that define backend/primitives.h's functions share. */
#pragma once

#include "backend/primitives.h"

/* What one sample's trip through memory costs, in multiply-adds. */
#define PASS 40.0

static inline const FvPrimitives *run(const FvExec *x)
{
    return &x->device->backend->run;
}

static inline double samples(FvImage image)
{
    return (double)fv_sample_count(image);
}
