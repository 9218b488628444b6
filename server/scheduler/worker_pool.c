#include "server/scheduler/worker_pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct Worker {
    FvCrew *crew;
    pthread_t thread;
    int index;
    bool urgent;
    pthread_cond_t woken;
    FvJob *handed; /* under the crew's lock, like `link` */
    TAILQ_ENTRY(Worker) link;
} Worker;

struct FvCrew {
    FvCrewOptions options;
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
    FvCrew *crew = worker->crew;
    FvJob *job;
    TAILQ_FOREACH(job, &crew->queue, in_queue)
    if (accepts(worker, job)) {
        TAILQ_REMOVE(&crew->queue, job, in_queue);
        return job;
    }
    worker->handed = NULL;
    TAILQ_INSERT_HEAD(&crew->idle, worker, link);
    while (!worker->handed && !crew->stopping)
        pthread_cond_wait(&worker->woken, &crew->lock);
    return worker->handed;
}

static void *work(void *argument)
{
    Worker *worker = argument;
    FvCrew *crew = worker->crew;
    pthread_setname_np(pthread_self(), crew->options.name);
    for (;;) {
        pthread_mutex_lock(&crew->lock);
        FvJob *job = next_job(worker);
        pthread_mutex_unlock(&crew->lock);
        if (!job)
            return NULL;
        crew->options.work(crew->options.owner, job, worker->index);
    }
}

FvCrew *fv_crew_start(const FvCrewOptions *options, FvError *error)
{
    FvCrew *crew = calloc(1, sizeof *crew + options->size * sizeof(Worker));
    if (!crew) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory for %d threads.", options->size);
        return NULL;
    }
    crew->options = *options;
    pthread_mutex_init(&crew->lock, NULL);
    TAILQ_INIT(&crew->queue);
    TAILQ_INIT(&crew->idle);
    for (int i = 0; i < options->size; i++) {
        Worker *worker = &crew->workers[i];
        *worker = (Worker){.crew = crew, .index = i, .urgent = i < options->urgent_count};
        pthread_cond_init(&worker->woken, NULL);
        int failure = pthread_create(&worker->thread, NULL, work, worker);
        if (failure) {
            fv_fail(error, FV_INTERNAL, "Cannot start %d threads: %s.", options->size,
                    strerror(failure));
            fv_crew_stop(crew);
            return NULL;
        }
        crew->started++;
    }
    return crew;
}

void fv_crew_stop(FvCrew *crew)
{
    if (!crew)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    pthread_mutex_unlock(&crew->lock);
    for (int i = 0; i < crew->started; i++) {
        pthread_cond_signal(&crew->workers[i].woken);
        pthread_join(crew->workers[i].thread, NULL);
    }
    free(crew);
}

/* An urgent worker if the job may have one, else the one that fell idle last. */
static Worker *idle_worker_for(FvCrew *crew, const FvJob *job)
{
    Worker *worker;
    if (job->is_short && crew->options.urgent_count > 0)
        TAILQ_FOREACH(worker, &crew->idle, link)
    if (worker->urgent)
        return worker;
    TAILQ_FOREACH(worker, &crew->idle, link)
    if (accepts(worker, job))
        return worker;
    return NULL;
}

static void enqueue(FvCrew *crew, FvJob *job)
{
    FvJob *older;
    TAILQ_FOREACH_REVERSE(older, &crew->queue, FvJobList, in_queue)
    if (older->turn <= job->turn) {
        TAILQ_INSERT_AFTER(&crew->queue, older, job, in_queue);
        return;
    }
    TAILQ_INSERT_HEAD(&crew->queue, job, in_queue);
}

void fv_crew_post(FvCrew *crew, FvJob *job)
{
    pthread_mutex_lock(&crew->lock);
    Worker *worker = idle_worker_for(crew, job);
    if (worker) {
        TAILQ_REMOVE(&crew->idle, worker, link);
        worker->handed = job;
        pthread_cond_signal(&worker->woken);
    } else {
        enqueue(crew, job);
    }
    pthread_mutex_unlock(&crew->lock);
}

FvCrewLoad fv_crew_load(FvCrew *crew)
{
    FvCrewLoad load = {.busy = crew->options.size};
    const Worker *worker;
    const FvJob *job;
    pthread_mutex_lock(&crew->lock);
    TAILQ_FOREACH(worker, &crew->idle, link)
    load.busy--;
    TAILQ_FOREACH(job, &crew->queue, in_queue)
    load.waiting++;
    pthread_mutex_unlock(&crew->lock);
    return load;
}

bool fv_crew_withdraw(FvCrew *crew, FvJob *job)
{
    pthread_mutex_lock(&crew->lock);
    FvJob *queued;
    TAILQ_FOREACH(queued, &crew->queue, in_queue)
    if (queued == job) {
        TAILQ_REMOVE(&crew->queue, queued, in_queue);
        break;
    }
    pthread_mutex_unlock(&crew->lock);
    return queued != NULL;
}
