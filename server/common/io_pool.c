#include "server/common/io_pool.h"

#include "core/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, TOPIC_SLOTS = 1024 };
#define DELAY_SECONDS 0.1

typedef TAILQ_HEAD(List, FvIoTask) List;

struct FvIoPool {
    pthread_t threads[THREADS];
    int started;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t woken;
    List ready, deferred; /* each in the order of their times */
    bool closed;
    uint64_t notifications;
    uint64_t last_notifications[TOPIC_SLOTS]; /* topics that share a slot cost a needless run */
};

static uint64_t *last_notification(FvIoPool *pool, const char *topic)
{
    unsigned hash = 0;
    while (*topic)
        hash = hash * 31 + (unsigned char)*topic++;
    return &pool->last_notifications[hash % TOPIC_SLOTS];
}

/* Under the lock. NULL once it is closed and nothing is left. */
static FvIoTask *take(FvIoPool *pool)
{
    for (;;) {
        FvIoTask *waiting = TAILQ_FIRST(&pool->deferred);
        bool is_due = waiting && (pool->closed || waiting->due <= fv_now());
        List *list = is_due && TAILQ_EMPTY(&pool->ready) ? &pool->deferred : &pool->ready;
        FvIoTask *task = TAILQ_FIRST(list);
        if (task) {
            TAILQ_REMOVE(list, task, link);
            task->notifications = pool->notifications;
        }
        if (task || pool->closed)
            return task;
        if (waiting) {
            long long due = (long long)(waiting->due * 1e9);
            pthread_cond_timedwait(&pool->woken, &pool->lock,
                                   &(struct timespec){due / 1000000000, due % 1000000000});
        } else {
            pthread_cond_wait(&pool->woken, &pool->lock);
        }
    }
}

static void *work(void *argument)
{
    FvIoPool *pool = argument;
    pthread_setname_np(pthread_self(), "fovea-io");
    for (;;) {
        pthread_mutex_lock(&pool->lock);
        FvIoTask *task = take(pool);
        pthread_mutex_unlock(&pool->lock);
        if (!task)
            return NULL;
        task->run(task->context);
    }
}

FvIoPool *fv_io_pool_start(FvError *error)
{
    FvIoPool *pool = calloc(1, sizeof *pool);
    if (pool) {
        pthread_condattr_t monotonic;
        pthread_condattr_init(&monotonic);
        pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
        pthread_cond_init(&pool->woken, &monotonic);
        pthread_mutex_init(&pool->lock, NULL);
        TAILQ_INIT(&pool->ready);
        TAILQ_INIT(&pool->deferred);
        while (pthread_create(&pool->threads[pool->started], NULL, work, pool) == 0)
            if (++pool->started == THREADS)
                return pool;
    }
    fv_io_pool_free(pool);
    fv_fail(error, FV_INTERNAL, "Cannot start the store's threads.");
    return NULL;
}

void fv_io_pool_close(FvIoPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->closed = true;
    pthread_cond_broadcast(&pool->woken);
    pthread_mutex_unlock(&pool->lock);
    while (pool->started > 0)
        pthread_join(pool->threads[--pool->started], NULL);
}

void fv_io_pool_free(FvIoPool *pool)
{
    if (pool)
        fv_io_pool_close(pool);
    free(pool);
}

static void enqueue(FvIoPool *pool, List *list, FvIoTask *task)
{
    pthread_mutex_lock(&pool->lock);
    bool closed = pool->closed;
    task->was_notified =
        list == &pool->deferred && *last_notification(pool, task->topic) > task->notifications;
    if (task->was_notified)
        list = &pool->ready;
    if (!closed) {
        TAILQ_INSERT_TAIL(list, task, link);
        pthread_cond_signal(&pool->woken);
    }
    pthread_mutex_unlock(&pool->lock);
    if (closed)
        task->run(task->context);
}

void fv_io_pool_post(FvIoPool *pool, FvIoTask *task)
{
    enqueue(pool, &pool->ready, task);
}

void fv_io_pool_defer(FvIoPool *pool, FvIoTask *task, const char *topic)
{
    task->topic = topic;
    task->due = fv_now() + DELAY_SECONDS;
    enqueue(pool, &pool->deferred, task);
}

void fv_io_pool_notify(FvIoPool *pool, const char *topic)
{
    pthread_mutex_lock(&pool->lock);
    *last_notification(pool, topic) = ++pool->notifications;
    for (FvIoTask *task = TAILQ_FIRST(&pool->deferred), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        if (strcmp(task->topic, topic) != 0)
            continue;
        TAILQ_REMOVE(&pool->deferred, task, link);
        task->was_notified = true;
        TAILQ_INSERT_TAIL(&pool->ready, task, link);
        pthread_cond_signal(&pool->woken);
    }
    pthread_mutex_unlock(&pool->lock);
}
