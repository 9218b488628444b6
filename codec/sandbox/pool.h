/* Lends helpers to jobs. */
#pragma once

#include "codec/sandbox/process.h"
#include "codec/sandbox/sandbox.h"

#include <stdatomic.h>

typedef TAILQ_HEAD(FvHelperList, FvHelper) FvHelperList;

struct FvHelperPool {
    FvHelperPoolOptions options;
    size_t headroom; /* for any call beyond its estimate, since libraries do not tell their needs */
    FvSharedCache shared;
    atomic_uint_least64_t last_input; /* names one that helpers keep open until it is retired */

    /* The rest is pool.c's own. */
    int most_helpers, spares; /* the first does not count the second */
    atomic_size_t started, canceled, failed;

    pthread_mutex_t lock; /* guards the rest, and what FvHelper calls the pool's own */
    FvHelperList idle;    /* the last used first */
    FvHelperList busy;
    int bound_count, spare_count;
};

/* Prefers the helper that has `input` open, unless that is 0. Waits while the client's calls use
 * much memory that no job has been granted yet, as this one will use `unbooked_bytes`. */
FvHelper *fv_helper_borrow(const FvSandbox *sandbox, FvFormat format, uint64_t input,
                           size_t unbooked_bytes, FvError *error);
/* Makes the call, unless `error` is set, and takes the helper back or replaces it. `open_input` is
 * what the helper has open if the call succeeds. */
bool fv_helper_use(const FvSandbox *sandbox, FvHelper *helper, FvHelperCall *call,
                   uint64_t open_input, FvError *error);

void fv_helper_pool_retire_input(FvHelperPool *pool, uint64_t input);
