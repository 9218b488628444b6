#include "server/scheduler/worker_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Worker {
    FvWorkerPool *pool;
    pthread_t thread;
    int index;
    bool urgent;
    pthread_cond_t woken;
    FvJob *handed; /* under the crew's lock, like `link` */
    TAILQ_ENTRY(Worker) link;
} Worker;

struct FvWorkerPool {
    FvWorkerPoolOptions options;
    int started;
    pthread_mutex_t lock; /* guards the next three */
    FvJobList queue;      /* by turn */
    TAILQ_HEAD(, Worker) idle;
    bool stopping;
    Worker workers[];
};

static bool accepts(const Worker *worker, const FvJob *job)
{
    return !worker->urgent || job->is_short;
}

/* NULL once the crew stops. */
static FvJob *next_job(Worker *worker)
{
    FvWorkerPool *pool = worker->pool;
    FvJob *job;
    TAILQ_FOREACH(job, &pool->queue, in_queue)
    if (accepts(worker, job)) {
        TAILQ_REMOVE(&pool->queue, job, in_queue);
        return job;
    }
    worker->handed = NULL;
    TAILQ_INSERT_HEAD(&pool->idle, worker, link);
    while (!worker->handed && !pool->stopping)
        pthread_cond_wait(&worker->woken, &pool->lock);
    return worker->handed;
}

static void *work(void *argument)
{
    Worker *worker = argument;
    FvWorkerPool *pool = worker->pool;
    pthread_setname_np(pthread_self(), pool->options.name);
    for (;;) {
        pthread_mutex_lock(&pool->lock);
        FvJob *job = next_job(worker);
        pthread_mutex_unlock(&pool->lock);
        if (!job)
            return NULL;
        pool->options.work(pool->options.owner, job, worker->index);
    }
}

FvWorkerPool *fv_worker_pool_start(const FvWorkerPoolOptions *options, FvError *error)
{
    FvWorkerPool *pool = calloc(1, sizeof *pool + options->size * sizeof(Worker));
    if (!pool) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory for %d threads.", options->size);
        return NULL;
    }
    pool->options = *options;
    pthread_mutex_init(&pool->lock, NULL);
    TAILQ_INIT(&pool->queue);
    TAILQ_INIT(&pool->idle);
    for (int i = 0; i < options->size; i++) {
        Worker *worker = &pool->workers[i];
        *worker = (Worker){.pool = pool, .index = i, .urgent = i < options->urgent_count};
        pthread_cond_init(&worker->woken, NULL);
        int failure = pthread_create(&worker->thread, NULL, work, worker);
        if (failure) {
            fv_fail(error, FV_INTERNAL, "Cannot start %d threads: %s.", options->size,
                    strerror(failure));
            fv_worker_pool_stop(pool);
            return NULL;
        }
        pool->started++;
    }
    return pool;
}

void fv_worker_pool_stop(FvWorkerPool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->started; i++) {
        pthread_cond_signal(&pool->workers[i].woken);
        pthread_join(pool->workers[i].thread, NULL);
    }
    free(pool);
}

/* An urgent worker if the job may have one, else the one that fell idle last. */
static Worker *idle_worker_for(FvWorkerPool *pool, const FvJob *job)
{
    Worker *worker;
    if (job->is_short && pool->options.urgent_count > 0)
        TAILQ_FOREACH(worker, &pool->idle, link)
    if (worker->urgent)
        return worker;
    TAILQ_FOREACH(worker, &pool->idle, link)
    if (accepts(worker, job))
        return worker;
    return NULL;
}

static void enqueue(FvWorkerPool *pool, FvJob *job)
{
    FvJob *older;
    TAILQ_FOREACH_REVERSE(older, &pool->queue, FvJobList, in_queue)
    if (older->turn <= job->turn) {
        TAILQ_INSERT_AFTER(&pool->queue, older, job, in_queue);
        return;
    }
    TAILQ_INSERT_HEAD(&pool->queue, job, in_queue);
}

void fv_worker_pool_post(FvWorkerPool *pool, FvJob *job)
{
    pthread_mutex_lock(&pool->lock);
    Worker *worker = idle_worker_for(pool, job);
    if (worker) {
        TAILQ_REMOVE(&pool->idle, worker, link);
        worker->handed = job;
        pthread_cond_signal(&worker->woken);
    } else {
        enqueue(pool, job);
    }
    pthread_mutex_unlock(&pool->lock);
}

FvWorkerPoolLoad fv_worker_pool_load(FvWorkerPool *pool)
{
    FvWorkerPoolLoad load = {.busy = pool->options.size};
    const Worker *worker;
    const FvJob *job;
    pthread_mutex_lock(&pool->lock);
    TAILQ_FOREACH(worker, &pool->idle, link)
    load.busy--;
    TAILQ_FOREACH(job, &pool->queue, in_queue)
    load.waiting++;
    pthread_mutex_unlock(&pool->lock);
    return load;
}

bool fv_worker_pool_withdraw(FvWorkerPool *pool, FvJob *job)
{
    pthread_mutex_lock(&pool->lock);
    FvJob *queued;
    TAILQ_FOREACH(queued, &pool->queue, in_queue)
    if (queued == job) {
        TAILQ_REMOVE(&pool->queue, queued, in_queue);
        break;
    }
    pthread_mutex_unlock(&pool->lock);
    return queued != NULL;
}
