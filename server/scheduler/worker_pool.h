/* A thread pool with a queue of jobs: a fetch pool, the host pool or a GPU's lanes. Any thread
 * may call it.
 *
 * A job goes straight to the worker that fell idle last, whose caches are warm, and wakes no
 * other. Where all are busy, clients take turns, and of one client's jobs the oldest goes first,
 * so that begun work ends before more begins. */
#pragma once

#include "server/stages/job.h"

typedef struct FvWorkerPool FvWorkerPool;

typedef struct {
    const char *name; /* of the threads */
    FvPoolKind kind;
    int size;
    int reserved; /* that many workers, from the first, are kept for short jobs */
    void (*work)(void *owner, FvJob *job, int worker);
    void *owner;
} FvWorkerPoolOptions;

FvWorkerPool *fv_worker_pool_start(const FvWorkerPoolOptions *options, FvError *error);
/* Waits for the workers, whose queue must be empty. Takes NULL. */
void fv_worker_pool_stop(FvWorkerPool *pool);

void fv_worker_pool_post(FvWorkerPool *pool, FvJob *job);
/* Takes the job back if it is in the queue. */
bool fv_worker_pool_withdraw(FvWorkerPool *pool, FvJob *job);
/* Takes waiting jobs that can share launches, oldest first, up to `most` and so much work. */
int fv_worker_pool_take_sharers(FvWorkerPool *pool, FvJob **jobs, int most, double work);

/* Lets the calling thread do an idle worker's work, which saves waking it. Gives that worker's
 * number, or -1 if none would take the job now. */
int fv_worker_pool_borrow(FvWorkerPool *pool, FvJob *job);
void fv_worker_pool_give_back(FvWorkerPool *pool, int worker);
/* Works on the job in that way, or else posts it. */
void fv_worker_pool_run_here(FvWorkerPool *pool, FvJob *job);

typedef struct {
    int busy, waiting;
} FvWorkerPoolLoad;

FvWorkerPoolLoad fv_worker_pool_load(FvWorkerPool *pool);
