/* All that requests share. It lives from before the first connection until after the last, and
 * any thread may use it. */
#pragma once

#include "server/access/clients.h"
#include "server/jobs/scheduler.h"
#include "server/settings/settings.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    const FvSettings *settings;
    FvClients *clients;
    FvDevice *device;
    FvError fallback; /* why `auto` did not take the GPU */
    FvScheduler *scheduler;
    int lanes;
    FvMetrics metrics;
    time_t started;

    /* Uploads have a share of `memory` to themselves, so that those of waiting jobs can never
     * keep those jobs from starting. */
    size_t upload_limit;
    atomic_size_t upload_bytes;

    atomic_int requests; /* begun, and not yet answered in full */
    atomic_bool draining;

    pthread_t warmer;
    bool warming;
    atomic_bool warm;
} FvService;

/* Call it before other threads start. Close the service after a failure too. */
bool fv_service_open(FvService *service, const FvSettings *settings, FvError *error);
/* Starts to do, in the background, what first requests would otherwise wait for. */
void fv_service_warm_up(FvService *service);
/* Reads the tokens and the certificate again, and logs the outcome. */
void fv_service_reload(FvService *service);
void fv_service_close(FvService *service);

/* NULL while the service takes jobs; else why it does not. */
const char *fv_service_trouble(FvService *service);
