/* All that requests share. It lives from before the first connection until after the last, and
 * any thread may use it. */
#pragma once

#include "server/access/signing.h"
#include "server/queue/runner.h"
#include "server/settings/settings.h"
#include "server/sources/sources.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    const FvSettings *settings;
    FvClients *clients;
    FvSigner signer;
    union {
        FvDeviceContext context; /* the first, which will do for all that they share */
        FvDeviceContext contexts[FV_MAX_GPUS];
    };
    FvGpuList gpus;      /* one for each context */
    FvDigest versions;   /* of all that decides a result's bytes, beside the request */
    FvError fallback;    /* why `auto` did not take the GPU */
    FvError store_error; /* why there is no store */
    FvSources *sources;
    FvResultCache *results;
    FvScheduler *scheduler;
    FvIoPool *io_pool;
    FvRunner *runner; /* NULL without a store */
    int lanes;        /* of all contexts together */
    FvMetrics metrics;
    time_t started;

    /* Uploads and fetched originals have a share of `memory` to themselves, so that those of
     * waiting jobs can never keep those jobs from starting. */
    size_t upload_limit;
    atomic_size_t upload_bytes;

    atomic_int requests; /* begun, and not yet answered in full */
    atomic_int watchers; /* of them, long polls and event streams */
    atomic_bool leaving; /* fails /readyz, and still takes work */
    atomic_bool draining;

    pthread_t warmer;
    bool warming;
    atomic_bool warm;
} FvService;

/* Call it before other threads start. Close the service after a failure too. */
bool fv_service_open(FvService *service, const FvSettings *settings, FvError *error);
/* Begins the stored jobs, and in the background what first requests would otherwise wait for. */
void fv_service_begin(FvService *service);
/* Reads the tokens and the certificate again, and logs the outcome. */
void fv_service_reload(FvService *service);
/* Takes no more work. */
void fv_service_drain(FvService *service);
bool fv_service_is_busy(FvService *service);
/* Cancels all work. When it returns, no request is paused. */
void fv_service_halt(FvService *service);
void fv_service_close(FvService *service);

/* Of a context's GPU. Where one is listed twice, and gpu-memory is auto, they share what it has. */
size_t fv_service_gpu_budget(const FvService *service, int gpu);

/* NULL while the service is healthy; else why it needs a restart. */
const char *fv_service_why_unhealthy(FvService *service);
/* NULL while the service takes jobs; else why it does not. */
const char *fv_service_why_refusing(FvService *service);
/* The same for whether it should be sent any. */
const char *fv_service_why_not_ready(FvService *service);
