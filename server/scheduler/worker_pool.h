/* Threads that share a queue of jobs: the host pool, or the lanes. Any thread may call it.
 *
 * A job goes straight to the worker that fell idle last, whose caches are warm, and wakes no
 * other. Where all are busy, jobs go by their turns, so that begun work ends before more begins. */
#pragma once

#include "server/stages/job.h"

typedef struct FvWorkerPool FvWorkerPool;

typedef struct {
    const char *name; /* of the threads */
    int size;
    int urgent_count; /* that many workers, from the first, are kept for short jobs */
    void (*work)(void *owner, FvJob *job, int worker);
    void *owner;
} FvWorkerPoolOptions;

FvWorkerPool *fv_worker_pool_start(const FvWorkerPoolOptions *options, FvError *error);
/* Waits for the workers, whose queue must be empty. Takes NULL. */
void fv_worker_pool_stop(FvWorkerPool *pool);

void fv_worker_pool_post(FvWorkerPool *pool, FvJob *job);
/* Takes the job back if it is in the queue. */
bool fv_worker_pool_withdraw(FvWorkerPool *pool, FvJob *job);

typedef struct {
    int busy, waiting;
} FvWorkerPoolLoad;

FvWorkerPoolLoad fv_worker_pool_load(FvWorkerPool *pool);
