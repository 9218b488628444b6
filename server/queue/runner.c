#include "server/queue/runner.h"

#include "core/clock.h"
#include "server/common/log.h"
#include "server/queue/job_record.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    FvRunner *runner;
    pthread_t thread;
    sem_t done;
    FvJob job;
    FvLease lease;
} Worker;

struct FvRunner {
    FvRunnerOptions options;
    FvShare share;
    int started;
    atomic_int busy;
    atomic_bool draining;
    _Atomic double alone_since; /* or 0 */
    /* The right to claim, which one idle worker has at a time. One whose job runs alone keeps it.
     */
    sem_t turn;
    Worker workers[];
};

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

/* Waits for a job. False once the runner drains. */
static bool claim(Worker *worker, FvItem *item)
{
    FvRunner *runner = worker->runner;
    FvStore *store = runner->options.store;
    while (!runner->draining && !fv_scheduler_is_broken(runner->options.scheduler)) {
        FvError error = {0};
        if (fv_store_claim_job(store, &worker->lease, item, &error))
            return true;
        if (fv_failed(&error) && error.status != FV_BUSY) {
            fv_log_line(FV_LOG_ERROR, "cannot begin a job: %s", error.detail);
            sleep(1);
        } else {
            fv_store_await_job(store);
        }
    }
    return false;
}

static void wake_worker(void *worker)
{
    sem_post(&((Worker *)worker)->done);
}

/* Leaves the outcome in the worker's job. */
static void run(Worker *worker, const FvItem *item)
{
    const FvRunnerOptions *options = &worker->runner->options;
    FvJob *job = &worker->job;
    if (!fv_store_begin_job(options->store, item, &job->error) ||
        !fv_job_record_read_spec(item, options->settings, &job->spec, &job->error))
        return;
    job->spec.body = fv_store_map_content(options->store, item, &job->cancel, &job->error);
    job->share = &worker->runner->share;
    job->runs_alone = worker->lease.runs_alone;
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
        await(&worker->done);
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

static void requeue(FvRunner *runner, const FvItem *item)
{
    FvError error = {0};
    while (!fv_store_requeue_job(runner->options.store, item, &error) && error.status == FV_BUSY &&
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
            requeue(runner, item);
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
        requeue(runner, item);
    else if (job->error.status != FV_DEVICE_LOST)
        end(runner, item, job);
}

static void *work(void *argument)
{
    Worker *worker = argument;
    FvRunner *runner = worker->runner;
    pthread_setname_np(pthread_self(), "fovea-runner");
    FvItem item = {0};
    for (await(&runner->turn); claim(worker, &item); await(&runner->turn)) {
        runner->busy++;
        if (!worker->lease.runs_alone)
            sem_post(&runner->turn);
        /* Waiting here, and not in the scheduler, keeps plain requests going meanwhile. */
        while (worker->lease.runs_alone && runner->busy > 1)
            usleep(10000);
        run(worker, &item);
        settle(runner, &item, &worker->job);
        fv_store_release(runner->options.store, &worker->lease);
        fv_scheduler_release(runner->options.scheduler, &worker->job);
        runner->busy--;
        if (worker->lease.runs_alone)
            sem_post(&runner->turn);
    }
    sem_post(&runner->turn);
    json_decref(item.about);
    return NULL;
}

FvRunner *fv_runner_create(const FvRunnerOptions *options, FvError *error)
{
    FvRunner *runner = fv_calloc(sizeof *runner + options->workers * sizeof(Worker), error);
    if (!runner)
        return NULL;
    runner->options = *options;
    runner->share.is_exempt = true;
    sem_init(&runner->turn, 0, 0);
    for (; runner->started < options->workers; runner->started++) {
        Worker *worker = &runner->workers[runner->started];
        worker->runner = runner;
        worker->lease.cancel = &worker->job.cancel;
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
    sem_post(&runner->turn);
}

void fv_runner_drain(FvRunner *runner)
{
    runner->draining = true;
    sem_post(&runner->turn); /* in case it has not begun */
    fv_store_wake(runner->options.store);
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
    free(runner);
}
