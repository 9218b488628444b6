#include "server/scheduler/states.h"

#include "core/clock.h"
#include "server/common/log.h"
#include "server/stages/kind.h"

#include <unistd.h>

enum { REAPER_MILLISECONDS = 20, MOST_SHARERS = 64 };

/* A job whose files, or whose codecs' memory, are within this keeps a host thread for milliseconds.
 * Slow codecs take more memory for each pixel too. */
#define SHORT_HOST_BYTES (4 * FV_MIB)

/* ---- The state machine ---- */

static FvJobState next_state(FvScheduler *s, FvJob *job)
{
    if (fv_failed(&job->error) || job->is_cached)
        return FV_JOB_DONE;
    if (job->needs_fetch)
        return FV_JOB_FETCHING;
    if (job->state == FV_JOB_NEW)
        return job->spec.stored.text[0] ? FV_JOB_FETCHING : FV_JOB_PLANNING;
    if (job->state == FV_JOB_ENCODING && job->has_more_pages)
        return FV_JOB_DECODING;
    if (job->state != FV_JOB_PLANNING)
        return job->state + 1;
    if (job->runs_alone)
        job->need.host = s->admission.limit.host;
    return fv_admission_enter(&s->admission, job) ? FV_JOB_DECODING : FV_JOB_WAITING;
}

static FvMemory memory_kept(const FvJob *job)
{
    if (job->state == FV_JOB_ENCODING && !job->has_more_pages)
        return (FvMemory){.host = job->held.host};
    return job->state == FV_JOB_DONE ? (FvMemory){.host = job->reply.size} : job->held;
}

static bool is_short(const FvScheduler *s, const FvJob *job)
{
    if (job->state == FV_JOB_COMPUTING)
        return job->work <= s->short_work;
    if (job->state > FV_JOB_PLANNING)
        return job->codec_bytes <= SHORT_HOST_BYTES;
    return !job->spec.read.all_pages && job->spec.kind != &fv_batch_kind &&
           job->spec.body.size + job->fetched_bytes <= SHORT_HOST_BYTES;
}

static FvWorkerPool *pool_for(const FvScheduler *s, const FvJob *job)
{
    if (job->state == FV_JOB_COMPUTING)
        return s->lanes[job->context_index].workers;
    return job->state == FV_JOB_FETCHING ? s->fetch_pools[job->fetch_pool] : s->host_pool;
}

void fv_job_post(FvScheduler *s, FvJob *job)
{
    fv_worker_pool_post(pool_for(s, job), job);
}

void fv_job_begin_here(FvScheduler *s, FvJob *job)
{
    fv_worker_pool_run_here(pool_for(s, job), job);
}

static void count_at_source(FvScheduler *s, const FvJob *job, int change)
{
    if (job->state != FV_JOB_FETCHING || job->fetch_pool == 0)
        return;
    s->at_sources += change;
    s->at_pool[job->fetch_pool] += change;
    job->share->jobs -= change;
}

void fv_job_move(FvScheduler *s, FvJob *job)
{
    count_at_source(s, job, -1);
    job->state = next_state(s, job);
    job->fetch_pool = job->next_fetch_pool;
    count_at_source(s, job, 1);
    job->is_short = is_short(s, job);
    fv_admission_book(&s->admission, job, memory_kept(job));
    if (job->state == FV_JOB_DONE) {
        TAILQ_REMOVE(&s->in_flight, job, in_flight);
        s->jobs--;
        job->share->jobs--;
    }
}

void fv_admit_waiting(FvScheduler *s)
{
    for (FvJob *job; (job = fv_admission_next(&s->admission));) {
        fv_job_move(s, job);
        fv_job_post(s, job);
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
    if (!fv_failed(&job->error) && !job->is_cached)
        fv_metrics_count_job(s->options.metrics, &job->times);
    job->done(job->owner);
    s->undelivered--;
}

/* Moves a job that this thread holds to its next state. If that is to wait, it is no longer this
 * thread's. */
static FvJobState advance(FvScheduler *s, FvJob *job)
{
    if (job->error.status == FV_DEVICE_LOST && !atomic_exchange(&s->broken, true))
        fv_log_line(FV_LOG_ERROR, "the device is lost, on GPU %d: %s", job->context->gpu,
                    job->error.detail);
    if (fv_failed(&job->error) || job->is_cached ||
        (job->state == FV_JOB_ENCODING && !job->has_more_pages))
        fv_job_trim(job);

    pthread_mutex_lock(&s->lock);
    fv_job_move(s, job);
    FvJobState state = job->state;
    fv_admit_waiting(s);
    pthread_mutex_unlock(&s->lock);
    return state;
}

/* Gives a job to whoever works on its new state. */
static void pass_on(FvScheduler *s, FvJob *job, FvJobState state)
{
    if (state == FV_JOB_DONE)
        deliver(s, job);
    else if (state != FV_JOB_WAITING)
        fv_job_post(s, job);
}

/* Ends a wait. False, with the job failed, if there is no point in going on. */
static bool wake(FvScheduler *s, FvJob *job)
{
    book_time(job, &job->times.queue);
    if (s->broken)
        return fv_fail(&job->error, FV_DEVICE_LOST,
                       "The GPU failed before this job ran, and the daemon is restarting.");
    return fv_cancel_check(&job->cancel, &job->error);
}

static void run_host_stage(FvScheduler *s, FvJob *job)
{
    if (!wake(s, job))
        return;
    if (job->state == FV_JOB_FETCHING) {
        fv_job_fetch(job);
    } else if (job->state == FV_JOB_PLANNING) {
        fv_job_plan(job);
        fv_admission_possible(&s->admission, job);
    } else if (job->state == FV_JOB_DECODING) {
        fv_job_decode(job);
    } else {
        fv_job_encode(job);
    }
    book_time(job, job->state == FV_JOB_ENCODING ? &job->times.encode : &job->times.decode);
}

static void compute(FvScheduler *s, FvJob **jobs, int count, int lane)
{
    FvJob *awake[MOST_SHARERS];
    int awake_count = 0;
    for (int i = 0; i < count; i++)
        if (wake(s, jobs[i]))
            awake[awake_count++] = jobs[i];
    fv_jobs_compute(awake, awake_count,
                    s->streams[jobs[0]->context_index * s->options.lanes + lane]);
    for (int i = 0; i < awake_count; i++)
        book_time(awake[i], &awake[i]->times.compute);
}

/* Small jobs that are waiting already come along, while all together are still short. A lane takes
 * no more than its share, since kernels that are not shareable run one after the other. */
void fv_work_on_lane(void *owner, FvJob *job, int lane)
{
    FvScheduler *s = owner;
    FvJob *jobs[MOST_SHARERS] = {job};
    int count = 1, share = s->undelivered / (s->options.context_count * s->options.lanes);
    if (job->can_share)
        count += fv_worker_pool_take_sharers(
            pool_for(s, job), jobs + 1, FV_MIN(share, MOST_SHARERS - 1), s->short_work - job->work);
    compute(s, jobs, count, lane);
    for (int i = 0; i < count; i++)
        pass_on(s, jobs[i], advance(s, jobs[i]));
}

/* Waking another thread takes as long as a short job's steps, so a host thread that nobody waits
 * for runs them itself, on an idle lane's stream. A job with many rounds must take its turns. */
static bool compute_on_idle_lane(FvScheduler *s, FvJob *job)
{
    bool has_rounds = job->spec.read.all_pages || job->spec.kind == &fv_batch_kind;
    if (!job->is_short || has_rounds || fv_worker_pool_load(s->host_pool).waiting > 0)
        return false;
    FvWorkerPool *lanes = pool_for(s, job);
    int lane = fv_worker_pool_borrow(lanes, job);
    if (lane < 0)
        return false;
    compute(s, &job, 1, lane);
    fv_worker_pool_give_back(lanes, lane);
    return true;
}

/* The host pool decodes what it has planned, and the next page. */
void fv_work_on_host(void *owner, FvJob *job, int worker)
{
    FvScheduler *s = owner;
    bool is_reserved = worker < FV_RESERVED_HOST_THREADS, goes_on;
    FvJobState state;
    do {
        run_host_stage(s, job);
        state = advance(s, job);
        goes_on = state == FV_JOB_DECODING && (job->is_short || !is_reserved);
        if (state == FV_JOB_COMPUTING && !is_reserved && compute_on_idle_lane(s, job)) {
            state = advance(s, job);
            goes_on = state == FV_JOB_ENCODING;
        }
    } while (goes_on);
    pass_on(s, job, state);
}

/* A lone fetch goes on with the file still in its core's cache. */
void fv_work_on_fetch(void *owner, FvJob *job, int worker)
{
    (void)worker;
    FvScheduler *s = owner;
    FvWorkerPool *fetchers = pool_for(s, job);
    run_host_stage(s, job);
    FvJobState state = advance(s, job);
    if (state == FV_JOB_PLANNING && fv_worker_pool_load(fetchers).busy == 1)
        fv_worker_pool_run_here(s->host_pool, job);
    else
        pass_on(s, job, state);
}

/* ---- The reaper: it cancels jobs that nobody waits for, and ends those that would only stop once
 * their turn came. A job that runs looks at its own cancel token. ---- */

static bool should_stop(FvScheduler *s, FvJob *job, double now)
{
    bool lingers = now - job->submitted > REAPER_MILLISECONDS * 1e-3;
    if (s->closed || (lingers && job->abandoned && job->abandoned(job->owner)))
        fv_cancel(&job->cancel);
    if (job->stop_requested == 0 && (s->broken || !fv_cancel_check(&job->cancel, &(FvError){0})))
        job->stop_requested = now;
    return job->stop_requested > 0;
}

static bool withdraw(FvScheduler *s, FvJob *job)
{
    if (job->state != FV_JOB_WAITING)
        return fv_worker_pool_withdraw(pool_for(s, job), job);
    fv_admission_dequeue(&s->admission, job);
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
        pass_on(s, job, advance(s, job));
    }
    usleep(REAPER_MILLISECONDS * 1000);
    pthread_mutex_lock(&s->lock);
}

void *fv_reaper(void *argument)
{
    FvScheduler *s = argument;
    pthread_setname_np(pthread_self(), "fovea-reaper");
    pthread_mutex_lock(&s->lock);
    while (s->jobs > 0 || !s->closed) {
        if (s->jobs > 0)
            make_round(s);
        else
            pthread_cond_wait(&s->woken, &s->lock);
    }
    pthread_mutex_unlock(&s->lock);
    return NULL;
}
