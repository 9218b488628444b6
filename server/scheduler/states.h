/* The scheduler's inside: what it holds, and the state machine that its threads run. */
#pragma once

#include "server/scheduler/admission.h"
#include "server/scheduler/scheduler.h"
#include "server/scheduler/worker_pool.h"

#include <pthread.h>

/* One device context's lanes. */
typedef struct {
    FvWorkerPool *workers;
    uint64_t jobs_total; /* under the scheduler's lock */
} FvLanes;

enum { FV_RESERVED_HOST_THREADS = 1 };

struct FvScheduler {
    FvSchedulerOptions options;
    double short_work; /* the most that a job on the reserved lane does */
    FvWorkerPool *fetch_pools[1 + FV_MAX_SOURCES], *host_pool; /* the first is the store's */
    FvLanes lanes[FV_MAX_GPUS];
    pthread_t reaper;
    bool has_reaper;
    atomic_bool broken;
    atomic_int undelivered; /* jobs whose `done` has not returned */

    /* Guards what follows, and the state of every job. Taken before a worker pool's lock. */
    pthread_mutex_t lock;
    pthread_cond_t woken; /* for the reaper */
    FvJobList in_flight;
    int jobs;                                    /* reserved or in flight */
    int at_sources, at_pool[1 + FV_MAX_SOURCES]; /* those of them that wait for a source */
    FvAdmission admission;
    bool closed;

    FvStream *streams[]; /* one for each lane, context by context */
};

/* The one function that moves a job. Under the lock. */
void fv_job_move(FvScheduler *s, FvJob *job);
/* Gives a job to the pool that works on its state. */
void fv_job_post(FvScheduler *s, FvJob *job);
/* The same, but the caller takes the place of an idle worker, if there is one. */
void fv_job_begin_here(FvScheduler *s, FvJob *job);
/* Lets in the waiting jobs that now fit. Under the lock. */
void fv_admit_waiting(FvScheduler *s);

/* What a worker does with a job, and the reaper's thread. All take the scheduler. */
void fv_work_on_fetch(void *owner, FvJob *job, int worker);
void fv_work_on_host(void *owner, FvJob *job, int worker);
void fv_work_on_lane(void *owner, FvJob *job, int lane);
void *fv_reaper(void *argument);
