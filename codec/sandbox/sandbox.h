/* Other libraries' decoders and encoders cannot be stopped or bounded from outside, so they run in
 * helper processes: this same program, under seccomp and a memory limit. A helper, and the memory
 * that it shares with the daemon, serve one client for life. Any thread may use a pool. */
#pragma once

#include "core/stream.h"

#define FV_HELPER_ARGUMENT "helper"

typedef struct FvHelperPool FvHelperPool;

typedef struct {
    size_t memory; /* for idle helpers, idle shared memory, and reading headers */
    int callers;   /* threads that may wait for a helper at once */
    /* Optional. Is told why a helper was lost. */
    void (*on_failure)(const char *cause);
} FvHelperPoolOptions;

/* One job's use of a pool. It must outlive the inputs that are opened with it. */
typedef struct FvSandbox {
    FvHelperPool *helpers;
    const char *client;
    const FvCancelToken *cancel; /* or NULL */
} FvSandbox;

typedef struct {
    int count, busy;
    size_t started, canceled, failed; /* so far */
    size_t shared_bytes;
} FvHelperUsage;

/* A helper ends with the thread that started it, so callers' threads should last as long as the
 * pool. Stop it after its inputs and sinks are closed, and before their devices are. */
FvHelperPool *fv_helper_pool_start(const FvHelperPoolOptions *options, FvError *error);
void fv_helper_pool_stop(FvHelperPool *pool); /* takes NULL */
FvHelperUsage fv_helper_pool_usage(FvHelperPool *pool);

/* What `main` must call when its argument is FV_HELPER_ARGUMENT. */
_Noreturn void fv_helper_main(void);
