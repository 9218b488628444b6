#include "server/jobs/scheduler.h"

#include "core/clock.h"
#include "server/jobs/admission.h"
#include "server/jobs/crew.h"
#include "server/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATROL_MILLISECONDS = 20, STUCK_SECONDS = 30 };

struct FvScheduler {
    FvSchedulerOptions options;
    double short_work; /* the most that a job on the urgent lane does */
    FvCrew *host_pool, *lanes;
    pthread_t patrol;
    bool patrolling;
    atomic_bool broken;
    atomic_int undelivered; /* jobs whose `done` has not returned */

    /* Guards what follows, and the state of every job. Taken before a crew's lock. */
    pthread_mutex_t lock;
    pthread_cond_t woken; /* for the patrol */
    FvJobList in_flight;
    int places; /* reserved or in flight */
    uint64_t finished;
    FvAdmission admission;
    bool closed;

    FvStream *streams[]; /* one for each lane */
};

/* ---- The state machine ---- */

static FvJobState next_state(FvScheduler *s, FvJob *job)
{
    if (fv_failed(&job->error))
        return FV_JOB_DONE;
    if (job->state != FV_JOB_PLANNING)
        return job->state + 1;
    job->is_short = job->work <= s->short_work;
    if (job->runs_alone)
        job->need.host = s->admission.limit.host;
    return fv_admission_enter(&s->admission, job) ? FV_JOB_DECODING : FV_JOB_WAITING;
}

static FvMemory memory_kept(const FvJob *job)
{
    if (job->state == FV_JOB_ENCODING)
        return (FvMemory){.host = job->held.host};
    return job->state == FV_JOB_DONE ? (FvMemory){.host = job->reply.size} : job->held;
}

/* The one function that moves a job. Under the lock. */
static void move(FvScheduler *s, FvJob *job)
{
    job->state = next_state(s, job);
    fv_admission_hold(&s->admission, job, memory_kept(job));
    if (job->state == FV_JOB_DONE) {
        TAILQ_REMOVE(&s->in_flight, job, in_flight);
        s->places--;
        job->share->places--;
        s->finished++;
    }
}

/* Lets in the waiting jobs that now fit. Under the lock. */
static void admit_waiting(FvScheduler *s)
{
    for (FvJob *job; (job = fv_admission_next(&s->admission));) {
        move(s, job);
        fv_crew_post(s->host_pool, job);
    }
}

/* Books the time since the last call to one of the job's accounts. */
static void book_time(FvJob *job, double *account)
{
    double now = fv_now();
    *account = FV_MAX(*account + now - job->booked, 0);
    job->booked = now;
}

static void deliver(FvScheduler *s, FvJob *job)
{
    if (!fv_failed(&job->error))
        fv_metrics_count_job(s->options.metrics, &job->times);
    job->done(job->owner);
    s->undelivered--;
}

/* Moves a job that this thread holds to its next state, and gives it to whoever works on that.
 * True if that is this thread: the host pool decodes what it has planned. */
static bool advance(FvScheduler *s, FvJob *job)
{
    if (job->error.status == FV_DEVICE_LOST && !atomic_exchange(&s->broken, true))
        fv_log_line(FV_LOG_ERROR, "the device is lost: %s", job->error.detail);
    if (fv_failed(&job->error) || job->state == FV_JOB_ENCODING)
        fv_job_trim(job);

    pthread_mutex_lock(&s->lock);
    move(s, job);
    FvJobState state = job->state;
    admit_waiting(s);
    pthread_mutex_unlock(&s->lock);

    if (state == FV_JOB_COMPUTING)
        fv_crew_post(s->lanes, job);
    else if (state == FV_JOB_ENCODING)
        fv_crew_post(s->host_pool, job);
    else if (state == FV_JOB_DONE)
        deliver(s, job);
    return state == FV_JOB_DECODING;
}

/* Ends a wait. False, with the job failed, if there is no point in going on. */
static bool wake(FvScheduler *s, FvJob *job)
{
    book_time(job, &job->times.queue);
    if (s->broken)
        return fv_fail(&job->error, FV_DEVICE_LOST,
                       "The GPU failed before this job ran, and the daemon is restarting.");
    return fv_watch_check(&job->watch, &job->error);
}

static void run_stage(FvScheduler *s, FvJob *job, int worker)
{
    switch (job->state) {
    case FV_JOB_PLANNING:
        fv_job_plan(job);
        fv_admission_possible(&s->admission, job);
        book_time(job, &job->times.decode);
        break;
    case FV_JOB_DECODING:
        fv_job_decode(job);
        book_time(job, &job->times.decode);
        break;
    case FV_JOB_COMPUTING:
        fv_job_compute(job, s->streams[worker]);
        book_time(job, &job->times.compute);
        break;
    default:
        fv_job_encode(job);
        book_time(job, &job->times.encode);
        break;
    }
}

static void work(void *owner, FvJob *job, int worker)
{
    FvScheduler *s = owner;
    do {
        if (wake(s, job))
            run_stage(s, job, worker);
    } while (advance(s, job));
}

/* ---- The patrol: it cancels jobs that nobody waits for, and ends those that would only stop once
 * their turn came. A job that runs looks at its own watch. ---- */

static bool should_stop(FvScheduler *s, FvJob *job, double now)
{
    bool lingers = now - job->submitted > PATROL_MILLISECONDS * 1e-3;
    if (s->closed || (lingers && job->abandoned && job->abandoned(job->owner)))
        fv_watch_cancel(&job->watch);
    FvError reason = {0};
    return s->broken || !fv_watch_check(&job->watch, &reason);
}

static bool withdraw(FvScheduler *s, FvJob *job)
{
    if (job->state != FV_JOB_WAITING)
        return fv_crew_withdraw(job->state == FV_JOB_COMPUTING ? s->lanes : s->host_pool, job);
    fv_admission_leave_line(&s->admission, job);
    return true;
}

/* Under the lock, which it drops to end jobs and to pause. */
static void make_round(FvScheduler *s)
{
    FvJobList stopped = TAILQ_HEAD_INITIALIZER(stopped);
    double now = fv_now();
    FvJob *job;
    TAILQ_FOREACH(job, &s->in_flight, in_flight)
    if (should_stop(s, job, now) && withdraw(s, job))
        TAILQ_INSERT_TAIL(&stopped, job, in_queue);
    pthread_mutex_unlock(&s->lock);
    while ((job = TAILQ_FIRST(&stopped))) {
        TAILQ_REMOVE(&stopped, job, in_queue);
        wake(s, job);
        advance(s, job);
    }
    usleep(PATROL_MILLISECONDS * 1000);
    pthread_mutex_lock(&s->lock);
}

static void *patrol(void *argument)
{
    FvScheduler *s = argument;
    pthread_setname_np(pthread_self(), "fovea-patrol");
    pthread_mutex_lock(&s->lock);
    while (s->places > 0 || !s->closed) {
        if (s->places > 0)
            make_round(s);
        else
            pthread_cond_wait(&s->woken, &s->lock);
    }
    pthread_mutex_unlock(&s->lock);
    return NULL;
}

/* ---- For the owners of jobs ---- */

/* A client with rivals may hold three times the places that are free, so that some always are. */
static bool is_full(const FvScheduler *s, const FvShare *share)
{
    int vacant = s->options.lanes + s->options.max_queue - s->places;
    bool has_place = vacant > 0 && (!share->has_rivals || share->places < 3 * vacant);
    return s->closed || !(has_place || share->is_exempt);
}

bool fv_scheduler_reserve(FvScheduler *s, FvShare *share)
{
    pthread_mutex_lock(&s->lock);
    bool granted = !is_full(s, share);
    share->places += granted;
    if (granted && s->places++ == 0)
        pthread_cond_signal(&s->woken);
    pthread_mutex_unlock(&s->lock);
    return granted;
}

void fv_scheduler_submit(FvScheduler *s, FvJob *job, double timeout)
{
    s->undelivered++;
    job->site = s->options.site;
    job->submitted = job->booked = fv_now();
    job->watch.deadline = job->submitted + timeout;
    pthread_mutex_lock(&s->lock);
    /* Behind its own client's jobs, but not behind another's backlog. */
    job->turn = s->finished + job->share->places;
    TAILQ_INSERT_TAIL(&s->in_flight, job, in_flight);
    move(s, job);
    pthread_mutex_unlock(&s->lock);
    fv_crew_post(s->host_pool, job);
}

void fv_scheduler_release(FvScheduler *s, FvJob *job)
{
    FvJob booking = {.held = job->held, .overtook = job->overtook};
    fv_job_clear(job); /* first, so that those let in next find the memory free */
    if (booking.held.host == 0)
        return;
    pthread_mutex_lock(&s->lock);
    fv_admission_hold(&s->admission, &booking, (FvMemory){0});
    admit_waiting(s);
    pthread_mutex_unlock(&s->lock);
}

bool fv_scheduler_is_full(FvScheduler *s, const FvShare *share)
{
    pthread_mutex_lock(&s->lock);
    bool full = is_full(s, share);
    pthread_mutex_unlock(&s->lock);
    return full;
}

bool fv_scheduler_is_stuck(FvScheduler *s)
{
    double long_ago = fv_now() - STUCK_SECONDS;
    bool stuck = false;
    const FvJob *job;
    pthread_mutex_lock(&s->lock);
    TAILQ_FOREACH(job, &s->in_flight, in_flight)
    stuck |= job->watch.deadline < long_ago;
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
    FvCrewLoad lanes = fv_crew_load(s->lanes);
    FvLoad load = {s->places, lanes.waiting + fv_crew_load(s->host_pool).waiting, lanes.busy,
                   s->admission.used};
    const FvJob *job;
    TAILQ_FOREACH(job, &s->admission.line, in_queue)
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

static bool start_threads(FvScheduler *s, FvError *error)
{
    int urgent_count = s->options.lanes > 1;
    for (int i = 0; i < s->options.lanes; i++) {
        s->streams[i] = fv_stream_open(s->options.site->device, i < urgent_count, error);
        if (!s->streams[i])
            return false;
    }
    s->host_pool =
        fv_crew_start(&(FvCrewOptions){"fovea-host", s->options.host_threads, 0, work, s}, error);
    s->lanes = fv_crew_start(
        &(FvCrewOptions){"fovea-lane", s->options.lanes, urgent_count, work, s}, error);
    if (!s->host_pool || !s->lanes)
        return false;
    s->patrolling = pthread_create(&s->patrol, NULL, patrol, s) == 0;
    return s->patrolling || fv_fail(error, FV_INTERNAL, "Cannot start a thread.");
}

FvScheduler *fv_scheduler_start(const FvSchedulerOptions *options, FvError *error)
{
    FvScheduler *s = calloc(1, sizeof *s + options->lanes * sizeof(FvStream *));
    if (!s) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory for the scheduler.");
        return NULL;
    }
    s->options = *options;
    s->short_work = short_work(options->site->device);
    pthread_mutex_init(&s->lock, NULL);
    pthread_cond_init(&s->woken, NULL);
    TAILQ_INIT(&s->in_flight);
    fv_admission_init(&s->admission, options->memory);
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
    if (s->patrolling)
        pthread_join(s->patrol, NULL); /* it outlasts the last job */
    s->patrolling = false;
    while (s->undelivered > 0)
        usleep(1000);
}

void fv_scheduler_stop(FvScheduler *s)
{
    if (!s)
        return;
    fv_scheduler_close(s);
    fv_crew_stop(s->lanes);
    fv_crew_stop(s->host_pool);
    for (int i = 0; i < s->options.lanes && s->streams[i]; i++)
        fv_stream_close(s->streams[i]);
    free(s);
}
