#include "server/scheduler/scheduler.h"

#include "core/clock.h"
#include "server/scheduler/states.h"

#include <stdlib.h>
#include <unistd.h>

enum { FETCH_THREADS = 8 };
/* Stands for a job's codecs, and for one that is not planned yet. */
#define LEAST_JOB_SECONDS 0.001

static int lane_count(const FvSchedulerOptions *options)
{
    return options->context_count * options->lanes;
}

/* ---- For the owners of jobs ---- */

/* A client with rivals may hold three times the slots that are free, so that some always are. */
static bool is_full(const FvScheduler *s, const FvShare *share)
{
    int vacant = lane_count(&s->options) + s->options.max_queue - (s->jobs - s->at_sources);
    bool has_slot = vacant > 0 && (!share->has_other_clients || share->jobs < 3 * vacant);
    return s->closed || !(has_slot || share->is_exempt);
}

bool fv_scheduler_reserve(FvScheduler *s, FvShare *share)
{
    pthread_mutex_lock(&s->lock);
    bool granted = !is_full(s, share);
    share->jobs += granted;
    if (granted && s->jobs++ == 0)
        pthread_cond_signal(&s->woken);
    pthread_mutex_unlock(&s->lock);
    return granted;
}

/* The context with the least work ahead of it. Of equals it is the first, so that a lone user's
 * stored image stays decoded on one GPU. Under the lock. */
static int least_loaded(const FvScheduler *s)
{
    double seconds[FV_MAX_GPUS] = {0};
    const FvJob *job = s->options.context_count > 1 ? TAILQ_FIRST(&s->in_flight) : NULL;
    for (; job; job = TAILQ_NEXT(job, in_flight)) {
        if (job->state > FV_JOB_COMPUTING)
            continue;
        double work = job->state > FV_JOB_PLANNING ? job->work : 0;
        seconds[job->context_index] +=
            LEAST_JOB_SECONDS + work / job->context->device->work_per_second;
    }
    int least = 0;
    for (int i = 1; i < s->options.context_count; i++)
        least = seconds[i] < seconds[least] ? i : least;
    return least;
}

void fv_scheduler_submit(FvScheduler *s, FvJob *job, double timeout)
{
    s->undelivered++;
    job->submitted = job->booked = fv_now();
    job->cancel.deadline = job->submitted + timeout;
    pthread_mutex_lock(&s->lock);
    job->context_index = least_loaded(s);
    job->context = &s->options.contexts[job->context_index];
    s->lanes[job->context_index].jobs_total++;
    TAILQ_INSERT_TAIL(&s->in_flight, job, in_flight);
    fv_job_move(s, job);
    pthread_mutex_unlock(&s->lock);
    (job->may_keep_submitter ? fv_job_begin_here : fv_job_post)(s, job);
}

void fv_scheduler_release(FvScheduler *s, FvJob *job)
{
    FvJob booking = {
        .context_index = job->context_index, .held = job->held, .overtook = job->overtook};
    fv_job_clear(job); /* first, so that those let in next find the memory free */
    if (booking.held.host == 0)
        return;
    pthread_mutex_lock(&s->lock);
    fv_admission_book(&s->admission, &booking, (FvMemory){0});
    fv_admit_waiting(s);
    pthread_mutex_unlock(&s->lock);
}

bool fv_scheduler_is_full(FvScheduler *s, const FvShare *share)
{
    pthread_mutex_lock(&s->lock);
    bool full = is_full(s, share);
    pthread_mutex_unlock(&s->lock);
    return full;
}

bool fv_scheduler_is_pool_full(FvScheduler *s, int fetch_pool)
{
    pthread_mutex_lock(&s->lock);
    bool full =
        s->at_pool[fetch_pool] >= s->options.source_threads[fetch_pool - 1] + s->options.max_queue;
    pthread_mutex_unlock(&s->lock);
    return full;
}

bool fv_scheduler_is_stuck(FvScheduler *s)
{
    double long_ago = fv_now() - s->options.stuck_timeout;
    bool stuck = false;
    const FvJob *job;
    pthread_mutex_lock(&s->lock);
    TAILQ_FOREACH(job, &s->in_flight, in_flight)
    stuck |= job->stop_requested > 0 && job->stop_requested < long_ago;
    pthread_mutex_unlock(&s->lock);
    return stuck;
}

bool fv_scheduler_is_broken(FvScheduler *s)
{
    return s->broken;
}

FvLoad fv_scheduler_load(FvScheduler *s)
{
    pthread_mutex_lock(&s->lock);
    FvLoad load = {.jobs = s->jobs,
                   .waiting = fv_worker_pool_load(s->host_pool).waiting,
                   .used = s->admission.used};
    for (int i = 0; i <= s->options.source_count; i++)
        load.waiting += fv_worker_pool_load(s->fetch_pools[i]).waiting;
    for (int i = 0; i < s->options.context_count; i++) {
        FvWorkerPoolLoad lanes = fv_worker_pool_load(s->lanes[i].workers);
        load.waiting += lanes.waiting;
        load.busy_lanes += lanes.busy;
        load.contexts[i].jobs_total = s->lanes[i].jobs_total;
    }
    const FvJob *job;
    TAILQ_FOREACH(job, &s->in_flight, in_flight)
    load.contexts[job->context_index].jobs++;
    TAILQ_FOREACH(job, &s->admission.waiting, in_queue)
    load.waiting++;
    pthread_mutex_unlock(&s->lock);
    return load;
}

/* ---- Start and stop ---- */

static double short_work(const FvDevice *device)
{
    double seconds = device->backend->uses_host_memory ? 0.030 : 0.002;
    return seconds * device->work_per_second;
}

static bool start_lanes(FvScheduler *s, int context, FvError *error)
{
    int count = s->options.lanes, reserved = count > 1;
    for (int i = 0; i < count; i++) {
        FvStream *stream = fv_stream_open(s->options.contexts[context].device, i < reserved, error);
        if (!stream)
            return false;
        s->streams[context * count + i] = stream;
    }
    s->lanes[context].workers = fv_worker_pool_start(
        &(FvWorkerPoolOptions){"fovea-lane", FV_POOL_LANES, count, reserved, fv_work_on_lane, s},
        error);
    return s->lanes[context].workers != NULL;
}

static bool start_threads(FvScheduler *s, FvError *error)
{
    for (int context = 0; context < s->options.context_count; context++)
        if (!start_lanes(s, context, error))
            return false;
    int reserved = FV_RESERVED_HOST_THREADS, count = reserved + s->options.host_threads;
    s->host_pool = fv_worker_pool_start(
        &(FvWorkerPoolOptions){"fovea-host", FV_POOL_HOST, count, reserved, fv_work_on_host, s},
        error);
    for (int i = 0; i <= s->options.source_count && !fv_failed(error); i++) {
        int size = i == 0 ? FETCH_THREADS : s->options.source_threads[i - 1];
        s->fetch_pools[i] = fv_worker_pool_start(
            &(FvWorkerPoolOptions){"fovea-fetch", FV_POOL_FETCH, size, 0, fv_work_on_fetch, s},
            error);
    }
    if (fv_failed(error))
        return false;
    s->has_reaper = pthread_create(&s->reaper, NULL, fv_reaper, s) == 0;
    return s->has_reaper || fv_fail(error, FV_INTERNAL, "Cannot start a thread.");
}

FvScheduler *fv_scheduler_start(const FvSchedulerOptions *options, FvError *error)
{
    FvScheduler *s = fv_calloc(sizeof *s + lane_count(options) * sizeof(FvStream *), error);
    if (!s)
        return NULL;
    s->options = *options;
    s->short_work = short_work(options->contexts[0].device);
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->woken, NULL);
    TAILQ_INIT(&s->in_flight);
    fv_admission_init(&s->admission, &options->memory);
    if (start_threads(s, error))
        return s;
    fv_scheduler_stop(s);
    return NULL;
}

void fv_scheduler_close(FvScheduler *s)
{
    pthread_mutex_lock(&s->lock);
    s->closed = true;
    pthread_cond_signal(&s->woken);
    pthread_mutex_unlock(&s->lock);
    if (s->has_reaper)
        pthread_join(s->reaper, NULL); /* it outlasts the last job */
    s->has_reaper = false;
    while (s->undelivered > 0)
        usleep(1000);
}

void fv_scheduler_stop(FvScheduler *s)
{
    if (!s)
        return;
    fv_scheduler_close(s);
    for (int i = 0; i < s->options.context_count; i++)
        fv_worker_pool_stop(s->lanes[i].workers);
    for (int i = 0; i <= s->options.source_count; i++)
        fv_worker_pool_stop(s->fetch_pools[i]);
    fv_worker_pool_stop(s->host_pool);
    for (int i = 0; i < lane_count(&s->options) && s->streams[i]; i++)
        fv_stream_close(s->streams[i]);
    free(s);
}
