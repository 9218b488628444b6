/* Lends helpers to jobs. */
#pragma once

#include "codec/sandbox/process.h"
#include "codec/sandbox/sandbox.h"

/* Prefers the helper that has `input` open, unless that is 0. Waits while the client's calls use
 * much memory that no job has been granted yet, as this one will use `unbooked_bytes`. */
FvHelper *fv_helper_borrow(const FvSandbox *sandbox, FvFormat format, uint64_t input,
                           size_t unbooked_bytes, FvError *error);
/* Makes the call, unless `error` is set, and takes the helper back or replaces it. `open_input` is
 * what the helper has open if the call succeeds. */
bool fv_helper_use(const FvSandbox *sandbox, FvHelper *helper, FvHelperCall *call,
                   uint64_t open_input, FvError *error);

/* A name for an input that helpers may keep open, until it is retired. */
uint64_t fv_helper_pool_name_input(FvHelperPool *pool);
void fv_helper_pool_retire_input(FvHelperPool *pool, uint64_t input);

FvSharedCache *fv_helper_pool_shared(FvHelperPool *pool);
/* The option of that name. */
size_t fv_helper_pool_memory(const FvHelperPool *pool);
/* What any call may use beyond its estimate, since libraries do not tell what they need. */
size_t fv_helper_pool_headroom(const FvHelperPool *pool);
