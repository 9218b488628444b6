#include "server/queue/runner.h"

#include "core/clock.h"
#include "server/common/log.h"
#include "server/queue/job_record.h"
#include "server/store/fleet/fleet.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FATAL_CRASHES = 3 };

typedef struct {
    FvRunner *runner;
    pthread_t thread;
    sem_t done;
    FvJob job;
    FvItemKey key; /* of that job, or zeroed; under the lock */
    FvLease lease;
} Worker;

struct FvRunner {
    FvRunnerOptions options;
    FvFleet *fleet; /* or NULL */
    FvShare share;
    int started;
    atomic_int busy;
    atomic_bool draining;
    _Atomic double alone_since; /* or 0 */
    pthread_mutex_t lock;       /* held from a claim until its worker has the key */
    pthread_cond_t woken;
    bool on_hold;     /* before the beginning, and while a job is to run alone */
    bool has_lookout; /* a worker waits for the fleet's next job, and the others for that one */
    Worker workers[];
};

/* Under the lock, which it drops meanwhile. */
static void await_job(FvRunner *runner)
{
    if (!runner->fleet || runner->on_hold || runner->has_lookout) {
        pthread_cond_wait(&runner->woken, &runner->lock);
        return;
    }
    runner->has_lookout = true;
    pthread_mutex_unlock(&runner->lock);
    fv_fleet_await_job(runner->fleet);
    pthread_mutex_lock(&runner->lock);
    runner->has_lookout = false;
}

/* A crash may have been any job's doing, so the job then runs alone, and the next is its own. A
 * fleet waits for the second: its machines die for many reasons, and the jobs of one would stop all
 * the others. */
static bool must_run_alone(const FvRunner *runner, const FvItem *item)
{
    return item->crashes >= (runner->fleet ? 2 : 1) && item->crashes < FATAL_CRASHES;
}

/* Under the lock. */
static void take_on(Worker *worker, const FvItem *item)
{
    FvRunner *runner = worker->runner;
    worker->key = item->key;
    runner->on_hold = worker->job.runs_alone = must_run_alone(runner, item);
    runner->busy++;
    if (!runner->fleet)
        return;
    fv_fleet_keep_lease(runner->fleet, &worker->lease, item, &worker->job.cancel);
    pthread_cond_signal(&runner->woken); /* for the next lookout */
    /* Waiting for the others here keeps plain requests going meanwhile. */
    while (worker->job.runs_alone && runner->busy > 1)
        pthread_cond_wait(&runner->woken, &runner->lock);
}

/* Waits for a job. False once the runner drains. */
static bool claim(Worker *worker, FvItem *item)
{
    FvRunner *runner = worker->runner;
    bool claimed = false;
    pthread_mutex_lock(&runner->lock);
    while (!claimed && !runner->draining && !fv_scheduler_is_broken(runner->options.scheduler)) {
        FvError error = {0};
        claimed = !runner->on_hold && fv_store_claim_job(runner->options.store, item, &error);
        if (fv_failed(&error) && error.status != FV_BUSY) {
            fv_log_line(FV_LOG_ERROR, "cannot begin a job: %s", error.detail);
            pthread_cond_timedwait(&runner->woken, &runner->lock,
                                   &(struct timespec){.tv_sec = time(NULL) + 2});
        } else if (!claimed) {
            await_job(runner);
        }
    }
    if (claimed)
        take_on(worker, item);
    pthread_mutex_unlock(&runner->lock);
    return claimed;
}

static void let_go(Worker *worker)
{
    FvRunner *runner = worker->runner;
    if (runner->fleet)
        fv_fleet_release(runner->fleet, &worker->lease);
    pthread_mutex_lock(&runner->lock);
    worker->key = (FvItemKey){0};
    runner->busy--;
    if (runner->on_hold)
        pthread_cond_broadcast(&runner->woken);
    runner->on_hold &= !worker->job.runs_alone;
    pthread_mutex_unlock(&runner->lock);
    fv_scheduler_release(runner->options.scheduler, &worker->job);
}

static void wake_worker(void *worker)
{
    sem_post(&((Worker *)worker)->done);
}

static bool may_begin(const FvRunner *runner, const FvItem *item, FvError *error)
{
    if (item->crashes >= FATAL_CRASHES)
        return fv_fail(error, FV_INTERNAL, "%s while this job ran alone, so it is not tried again.",
                       runner->fleet ? "A third daemon went down" : "The daemon went down twice");
    return !runner->fleet || item->crashes == 0 || fv_fleet_begin_rerun(runner->fleet, item, error);
}

/* Leaves the outcome in the worker's job. */
static void run(Worker *worker, const FvItem *item)
{
    const FvRunnerOptions *options = &worker->runner->options;
    FvJob *job = &worker->job;
    if (!may_begin(worker->runner, item, &job->error) ||
        !fv_job_record_read_spec(item, options->settings, &job->spec, &job->error))
        return;
    job->spec.body = fv_store_map_content(options->store, item, &job->error);
    job->share = &worker->runner->share;
    job->owner = worker;
    job->done = wake_worker;
    if (job->spec.body.data && fv_scheduler_reserve(options->scheduler, job->share)) {
        if (job->runs_alone) {
            fv_log_line(FV_LOG_WARNING,
                        "job %s runs alone, and others wait; crashes while it ran: %d",
                        item->key.id.text, item->crashes);
            worker->runner->alone_since = fv_now();
        }
        fv_scheduler_submit(options->scheduler, job, options->settings->job_timeout);
        while (sem_wait(&worker->done) != 0)
            continue;
        worker->runner->alone_since = 0;
    } else {
        fv_fail(&job->error, FV_CANCELED, "The daemon is shutting down.");
    }
    fv_store_unmap(job->spec.body);
}

static bool try_to_end(FvStore *store, FvItem *item, const FvJob *job, const FvError *failure,
                       FvError *error)
{
    *error = (FvError){0};
    FvBytes result = fv_failed(failure) ? (FvBytes){0} : job->reply;
    return (fv_job_record_note_outcome(item, job, failure, error) &&
            fv_store_end_job(store, item, result, error)) ||
           error->status == FV_CONFLICT;
}

static void give_back(FvRunner *runner, const FvItem *item)
{
    FvError error = {0};
    while (!fv_store_unclaim_job(runner->options.store, item, &error) && error.status == FV_BUSY &&
           !runner->draining) {
        error = (FvError){0};
        sleep(1);
    }
}

/* The job fails only if that can be stored and its result never could. Until either is, it waits.
 */
static void end(FvRunner *runner, FvItem *item, const FvJob *job)
{
    FvStore *store = runner->options.store;
    FvError error;
    while (!try_to_end(store, item, job, &job->error, &error)) {
        FvError cause = fv_failed(&job->error) ? job->error : error;
        if (error.status != FV_BUSY && try_to_end(store, item, job, &cause, &error))
            break;
        fv_log_line(FV_LOG_ERROR, "cannot end job %s: %s", item->key.id.text, error.detail);
        if (runner->draining) {
            give_back(runner, item);
            break;
        }
        sleep(1);
    }
    if (error.status == FV_CONFLICT)
        fv_log_line(FV_LOG_INFO, "dropping the outcome of job %s, which has ended or moved",
                    item->key.id.text);
    else if (!fv_failed(&error))
        fv_log_line(FV_LOG_INFO, "job id=%s state=%s request=%s", item->key.id.text,
                    fv_job_record_state_name(item), fv_job_record_text(item, "request_id"));
}

/* A job under which the device was lost stays "running", and so counts as a crash. */
static void settle(FvRunner *runner, FvItem *item, const FvJob *job)
{
    if (job->error.status == FV_BUSY) {
        fv_log_line(FV_LOG_WARNING, "putting off job %s: %s", item->key.id.text, job->error.detail);
        sleep(1);
    }
    if (job->error.status == FV_BUSY || job->error.status == FV_CANCELED)
        give_back(runner, item);
    else if (job->error.status != FV_DEVICE_LOST)
        end(runner, item, job);
}

static void *work(void *argument)
{
    Worker *worker = argument;
    FvRunner *runner = worker->runner;
    pthread_setname_np(pthread_self(), "fovea-runner");
    FvItem item = {0};
    while (claim(worker, &item)) {
        fv_io_pool_notify(runner->options.io_pool, item.key.id.text);
        run(worker, &item);
        settle(runner, &item, &worker->job);
        fv_io_pool_notify(runner->options.io_pool, item.key.id.text);
        let_go(worker);
    }
    json_decref(item.about);
    return NULL;
}

FvRunner *fv_runner_create(const FvRunnerOptions *options, FvError *error)
{
    FvRunner *runner = calloc(1, sizeof *runner + options->workers * sizeof(Worker));
    if (!runner) {
        fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to run stored jobs.");
        return NULL;
    }
    runner->options = *options;
    runner->fleet = fv_fleet_of(options->store);
    if (runner->fleet)
        fv_fleet_tell(runner->fleet, options->io_pool);
    runner->on_hold = true;
    runner->share.is_exempt = true;
    pthread_mutex_init(&runner->lock, NULL);
    pthread_cond_init(&runner->woken, NULL);
    for (; runner->started < options->workers; runner->started++) {
        Worker *worker = &runner->workers[runner->started];
        worker->runner = runner;
        sem_init(&worker->done, 0, 0);
        if (pthread_create(&worker->thread, NULL, work, worker) != 0) {
            fv_fail(error, FV_INTERNAL, "Cannot start the threads that run stored jobs.");
            fv_runner_stop(runner);
            return NULL;
        }
    }
    return runner;
}

void fv_runner_begin(FvRunner *runner)
{
    pthread_mutex_lock(&runner->lock);
    runner->on_hold = false;
    pthread_cond_broadcast(&runner->woken);
    pthread_mutex_unlock(&runner->lock);
}

void fv_runner_drain(FvRunner *runner)
{
    pthread_mutex_lock(&runner->lock);
    runner->draining = true;
    pthread_cond_broadcast(&runner->woken);
    pthread_mutex_unlock(&runner->lock);
}

double fv_runner_seconds_alone(FvRunner *runner)
{
    double since = runner->alone_since;
    return since > 0 ? fv_now() - since : 0;
}

bool fv_runner_is_busy(FvRunner *runner)
{
    return runner->busy > 0;
}

void fv_runner_stop(FvRunner *runner)
{
    if (!runner)
        return;
    fv_runner_drain(runner);
    for (int i = 0; i < runner->started; i++)
        pthread_join(runner->workers[i].thread, NULL);
    if (runner->fleet)
        fv_fleet_tell(runner->fleet, NULL);
    free(runner);
}

void fv_runner_wake(FvRunner *runner)
{
    if (runner->fleet)
        return; /* the broker wakes the daemon that has been idle for longest */
    pthread_mutex_lock(&runner->lock);
    pthread_cond_signal(&runner->woken);
    pthread_mutex_unlock(&runner->lock);
}

static bool works_on(const Worker *worker, FvItemKey key)
{
    return strcmp(worker->key.id.text, key.id.text) == 0 &&
           strcmp(worker->key.owner.text, key.owner.text) == 0;
}

void fv_runner_cancel(FvRunner *runner, FvItemKey key)
{
    pthread_mutex_lock(&runner->lock);
    for (int i = 0; i < runner->options.workers; i++)
        if (works_on(&runner->workers[i], key))
            fv_cancel(&runner->workers[i].job.cancel);
    pthread_mutex_unlock(&runner->lock);
    fv_io_pool_notify(runner->options.io_pool, key.id.text);
}

double fv_runner_progress(FvRunner *runner, FvItemKey key)
{
    double progress = 0;
    pthread_mutex_lock(&runner->lock);
    for (int i = 0; i < runner->options.workers; i++)
        if (works_on(&runner->workers[i], key))
            progress = fv_cancel_token_progress(&runner->workers[i].job.cancel);
    pthread_mutex_unlock(&runner->lock);
    return progress;
}
