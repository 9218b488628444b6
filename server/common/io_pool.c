#include "server/common/io_pool.h"

#include "core/clock.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 8, TOPIC_SLOTS = 1024 };
#define DELAY_SECONDS 0.1

typedef TAILQ_HEAD(List, FvErrand) List;

struct FvErrands {
    pthread_t threads[THREADS];
    int started;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t woken;
    List ready, put_off; /* each in the order of their times */
    bool closed;
    uint64_t mentions;
    uint64_t last_mentions[TOPIC_SLOTS]; /* topics that share a slot cost a needless run */
};

static uint64_t *last_mention(FvErrands *errands, const char *topic)
{
    unsigned hash = 0;
    while (*topic)
        hash = hash * 31 + (unsigned char)*topic++;
    return &errands->last_mentions[hash % TOPIC_SLOTS];
}

/* Under the lock. NULL once it is closed and nothing is left. */
static FvErrand *take(FvErrands *errands)
{
    for (;;) {
        FvErrand *waiting = TAILQ_FIRST(&errands->put_off);
        bool is_due = waiting && (errands->closed || waiting->due <= fv_now());
        List *list = is_due && TAILQ_EMPTY(&errands->ready) ? &errands->put_off : &errands->ready;
        FvErrand *errand = TAILQ_FIRST(list);
        if (errand) {
            TAILQ_REMOVE(list, errand, link);
            errand->mentions = errands->mentions;
        }
        if (errand || errands->closed)
            return errand;
        if (waiting) {
            long long due = (long long)(waiting->due * 1e9);
            pthread_cond_timedwait(&errands->woken, &errands->lock,
                                   &(struct timespec){due / 1000000000, due % 1000000000});
        } else {
            pthread_cond_wait(&errands->woken, &errands->lock);
        }
    }
}

static void *work(void *argument)
{
    FvErrands *errands = argument;
    pthread_setname_np(pthread_self(), "fovea-errand");
    for (;;) {
        pthread_mutex_lock(&errands->lock);
        FvErrand *errand = take(errands);
        pthread_mutex_unlock(&errands->lock);
        if (!errand)
            return NULL;
        errand->run(errand->context);
    }
}

FvErrands *fv_errands_start(FvError *error)
{
    FvErrands *errands = calloc(1, sizeof *errands);
    if (errands) {
        pthread_condattr_t monotonic;
        pthread_condattr_init(&monotonic);
        pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
        pthread_cond_init(&errands->woken, &monotonic);
        pthread_mutex_init(&errands->lock, NULL);
        TAILQ_INIT(&errands->ready);
        TAILQ_INIT(&errands->put_off);
        while (pthread_create(&errands->threads[errands->started], NULL, work, errands) == 0)
            if (++errands->started == THREADS)
                return errands;
    }
    fv_errands_free(errands);
    fv_fail(error, FV_INTERNAL, "Cannot start the store's threads.");
    return NULL;
}

void fv_errands_close(FvErrands *errands)
{
    pthread_mutex_lock(&errands->lock);
    errands->closed = true;
    pthread_cond_broadcast(&errands->woken);
    pthread_mutex_unlock(&errands->lock);
    while (errands->started > 0)
        pthread_join(errands->threads[--errands->started], NULL);
}

void fv_errands_free(FvErrands *errands)
{
    if (errands)
        fv_errands_close(errands);
    free(errands);
}

static void enqueue(FvErrands *errands, List *list, FvErrand *errand)
{
    pthread_mutex_lock(&errands->lock);
    bool closed = errands->closed;
    errand->has_news =
        list == &errands->put_off && *last_mention(errands, errand->topic) > errand->mentions;
    if (errand->has_news)
        list = &errands->ready;
    if (!closed) {
        TAILQ_INSERT_TAIL(list, errand, link);
        pthread_cond_signal(&errands->woken);
    }
    pthread_mutex_unlock(&errands->lock);
    if (closed)
        errand->run(errand->context);
}

void fv_errands_post(FvErrands *errands, FvErrand *errand)
{
    enqueue(errands, &errands->ready, errand);
}

void fv_errands_put_off(FvErrands *errands, FvErrand *errand, const char *topic)
{
    errand->topic = topic;
    errand->due = fv_now() + DELAY_SECONDS;
    enqueue(errands, &errands->put_off, errand);
}

void fv_errands_mention(FvErrands *errands, const char *topic)
{
    pthread_mutex_lock(&errands->lock);
    *last_mention(errands, topic) = ++errands->mentions;
    for (FvErrand *errand = TAILQ_FIRST(&errands->put_off), *next; errand; errand = next) {
        next = TAILQ_NEXT(errand, link);
        if (strcmp(errand->topic, topic) != 0)
            continue;
        TAILQ_REMOVE(&errands->put_off, errand, link);
        errand->has_news = true;
        TAILQ_INSERT_TAIL(&errands->ready, errand, link);
        pthread_cond_signal(&errands->woken);
    }
    pthread_mutex_unlock(&errands->lock);
}
