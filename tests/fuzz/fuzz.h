/* What the fuzzers share. */
#pragma once

#include "backend/backend.h"

#include <stdio.h>
#include <stdlib.h>

enum { FUZZ_MAX_PIXELS = 1 << 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A device with a pool and nothing else, which is all that decoding needs. */
static inline FvDevice *fuzz_device(void)
{
    static const FvBackend backend = {.uses_host_memory = true};
    static FvDevice device = {.backend = &backend};
    if (!device.host_pool)
        device.host_pool = fv_pool_create((FvAllocator){0}, FV_GIB);
    return &device;
}

static inline void fuzz_require(bool holds, const char *claim)
{
    if (holds)
        return;
    fprintf(stderr, "It is not true that %s.\n", claim);
    abort();
}
