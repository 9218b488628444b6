/* Moves jobs through their stages, within the bounds on jobs, memory and time. Any thread may call
 * it, and only fv_scheduler_close, fv_scheduler_stop and a job's `may_keep_submitter` make it wait.
 */
#pragma once

#include "server/scheduler/admission.h"
#include "server/scheduler/metrics.h"

typedef struct FvScheduler FvScheduler;

typedef struct {
    const FvDeviceContext *contexts;
    int context_count;
    FvMetrics *metrics;
    int host_threads; /* beside the one that is kept for short jobs */
    int lanes;        /* of each context */
    int max_queue;    /* jobs in flight beyond one for each lane */
    int source_count, source_threads[FV_MAX_SOURCES]; /* each source has a fetch pool */
    double stuck_timeout;
    FvMemoryBudget memory;
} FvSchedulerOptions;

typedef struct {
    int jobs, waiting, busy_lanes;
    FvMemoryBudget used;
    struct {
        int jobs;
        uint64_t jobs_total; /* sent there since the start */
    } contexts[FV_MAX_GPUS];
} FvLoad;

FvScheduler *fv_scheduler_start(const FvSchedulerOptions *options, FvError *error);
/* Cancels all jobs and takes no more. When it returns, each job's `done` has. */
void fv_scheduler_close(FvScheduler *scheduler);
/* Closes and frees it, once every job is released. Takes NULL. */
void fv_scheduler_stop(FvScheduler *scheduler);

/* Takes a slot for one job, which must then be submitted with this share. False if there is none.
 * The two are apart so that the owner can prepare for `done` once it knows that the job will run.
 */
bool fv_scheduler_reserve(FvScheduler *scheduler, FvShare *share);
void fv_scheduler_submit(FvScheduler *scheduler, FvJob *job, double timeout);
/* Clears a job that is done or was never submitted. Until then its reply counts as memory. */
void fv_scheduler_release(FvScheduler *scheduler, FvJob *job);

bool fv_scheduler_is_full(FvScheduler *scheduler, const FvShare *share);
/* Jobs that wait for a source hold no slot of the queue, so that a slow one shuts out nobody else.
 * In its place, each source's pool has a bound of its own. */
bool fv_scheduler_is_pool_full(FvScheduler *scheduler, int fetch_pool);
/* True while a job still holds its thread `stuck_timeout` after it should have stopped. */
bool fv_scheduler_is_stuck(FvScheduler *scheduler);
/* True once a job has failed with FV_DEVICE_LOST. All later ones do too. */
bool fv_scheduler_is_broken(FvScheduler *scheduler);
FvLoad fv_scheduler_load(FvScheduler *scheduler);
