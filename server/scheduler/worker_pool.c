#include "server/scheduler/worker_pool.h"

#include "core/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Worker {
    FvWorkerPool *pool;
    pthread_t thread;
    int index;
    bool is_reserved;
    pthread_cond_t woken;
    FvJob *handed; /* under the pool's lock, like `link` */
    TAILQ_ENTRY(Worker) link;
} Worker;

struct FvWorkerPool {
    FvWorkerPoolOptions options;
    int started;
    pthread_mutex_t lock; /* guards the next three */
    FvJobList queue;      /* the oldest first */
    TAILQ_HEAD(, Worker) idle;
    bool stopping;
    Worker workers[];
};

static bool accepts(const Worker *worker, const FvJob *job)
{
    return !worker->is_reserved || job->is_short;
}

static _Atomic double *last_served(const FvWorkerPool *pool, const FvJob *job)
{
    return &job->share->last_served[pool->options.kind];
}

/* Hands it the oldest job of the client that was served longest ago, or else lets it be idle. */
static void assign(Worker *worker)
{
    FvWorkerPool *pool = worker->pool;
    FvJob *next = NULL;
    for (FvJob *job = TAILQ_FIRST(&pool->queue); job; job = TAILQ_NEXT(job, in_queue))
        if (accepts(worker, job) && (!next || *last_served(pool, job) < *last_served(pool, next)))
            next = job;
    if (next) {
        TAILQ_REMOVE(&pool->queue, next, in_queue);
        *last_served(pool, next) = fv_now();
    } else {
        TAILQ_INSERT_HEAD(&pool->idle, worker, link);
    }
    worker->handed = next;
}

/* NULL once the pool stops. */
static FvJob *next_job(Worker *worker)
{
    FvWorkerPool *pool = worker->pool;
    assign(worker);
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
        *worker = (Worker){.pool = pool, .index = i, .is_reserved = i < options->reserved};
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

/* A reserved lane is the faster one for a short job, since its stream has priority. Any other
 * reserved worker is a last resort: it has to pass on a job that turns out to be long. */
static Worker *idle_worker_for(FvWorkerPool *pool, const FvJob *job)
{
    bool wants_reserved = job->is_short && pool->options.kind == FV_POOL_LANES;
    Worker *fallback = NULL;
    for (Worker *worker = TAILQ_FIRST(&pool->idle); worker; worker = TAILQ_NEXT(worker, link)) {
        if (worker->is_reserved == wants_reserved)
            return worker;
        if (!fallback && accepts(worker, job))
            fallback = worker;
    }
    return fallback;
}

static void enqueue(FvWorkerPool *pool, FvJob *job)
{
    FvJob *older;
    TAILQ_FOREACH_REVERSE(older, &pool->queue, FvJobList, in_queue)
    if (older->submitted <= job->submitted) {
        TAILQ_INSERT_AFTER(&pool->queue, older, job, in_queue);
        return;
    }
    TAILQ_INSERT_HEAD(&pool->queue, job, in_queue);
}

static Worker *take_idle_worker(FvWorkerPool *pool, const FvJob *job)
{
    Worker *worker = idle_worker_for(pool, job);
    if (worker) {
        TAILQ_REMOVE(&pool->idle, worker, link);
        *last_served(pool, job) = fv_now();
    }
    return worker;
}

void fv_worker_pool_post(FvWorkerPool *pool, FvJob *job)
{
    pthread_mutex_lock(&pool->lock);
    Worker *worker = take_idle_worker(pool, job);
    if (worker) {
        worker->handed = job;
        pthread_cond_signal(&worker->woken);
    } else {
        enqueue(pool, job);
    }
    pthread_mutex_unlock(&pool->lock);
}

int fv_worker_pool_take_sharers(FvWorkerPool *pool, FvJob **jobs, int most, double work)
{
    int count = 0;
    pthread_mutex_lock(&pool->lock);
    for (FvJob *job = TAILQ_FIRST(&pool->queue), *next; job && count < most; job = next) {
        next = TAILQ_NEXT(job, in_queue);
        if (job->can_share && job->work <= work) {
            TAILQ_REMOVE(&pool->queue, job, in_queue);
            work -= job->work;
            jobs[count++] = job;
        }
    }
    pthread_mutex_unlock(&pool->lock);
    return count;
}

int fv_worker_pool_borrow(FvWorkerPool *pool, FvJob *job)
{
    pthread_mutex_lock(&pool->lock);
    const Worker *worker = take_idle_worker(pool, job);
    pthread_mutex_unlock(&pool->lock);
    return worker ? worker->index : -1;
}

void fv_worker_pool_give_back(FvWorkerPool *pool, int worker)
{
    pthread_mutex_lock(&pool->lock);
    assign(&pool->workers[worker]);
    if (pool->workers[worker].handed)
        pthread_cond_signal(&pool->workers[worker].woken);
    pthread_mutex_unlock(&pool->lock);
}

void fv_worker_pool_run_here(FvWorkerPool *pool, FvJob *job)
{
    int worker = fv_worker_pool_borrow(pool, job);
    if (worker < 0) {
        fv_worker_pool_post(pool, job);
        return;
    }
    pool->options.work(pool->options.owner, job, worker);
    fv_worker_pool_give_back(pool, worker);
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
