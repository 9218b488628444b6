/* An opened back end: one GPU's context, or the CPU's threads. Any thread may use it. */
#pragma once

#include "core/pool.h"

FV_BEGIN_C

typedef struct FvBackend FvBackend;

typedef struct {
    const FvBackend *backend;
    FvPool *host_pool;      /* pinned where that makes copies faster */
    bool borrows_pool;      /* from the device that it was opened beside */
    double work_per_second; /* of all its processors: turns FvCost.work into rough seconds */
} FvDevice;

FV_END_C
