/* An opened back end: one GPU's context, or the CPU's threads. Any thread may use it. */
#pragma once

#include "core/pool.h"

FV_BEGIN_C

typedef struct FvBackend FvBackend;

typedef struct {
    const FvBackend *backend;
    FvPool *host_pool; /* pinned where that makes copies faster */
} FvDevice;

FV_END_C
