/* What all kinds of store have in common. */
#include "core/clock.h"
#include "server/common/text.h"
#include "server/store/fleet/fleet.h"
#include "server/store/kind.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FATAL_CRASHES = 3 };

FvStore *fv_store_open(const FvSettings *settings, FvError *error)
{
    return settings->broker ? fv_fleet_open(settings, error) : fv_local_open(settings, error);
}

void fv_store_close(FvStore *store)
{
    if (store)
        store->kind->close(store);
}

void fv_store_notify_through(FvStore *store, FvIoPool *io_pool)
{
    store->io_pool = io_pool;
}

void fv_store_notify(FvStore *store, const char *job_id)
{
    if (store->io_pool)
        fv_io_pool_notify(store->io_pool, job_id);
}

void fv_store_sweep(FvStore *store)
{
    store->kind->sweep(store);
}

FvStoreUsage fv_store_usage(FvStore *store)
{
    return (FvStoreUsage){store->bytes, store->queued_jobs, store->running_jobs,
                          store->lapsed_leases};
}

/* So that uploading a file again repairs an image whose content was lost. */
static void remove_if_damaged(FvStore *store, FvItemKey key)
{
    FvItem old = {.key = key};
    FvError ignored = {0};
    if (store->kind->find(store, &old, &ignored) && store->kind->lacks_content(store, &old))
        store->kind->remove(store, key, &ignored);
    json_decref(old.about);
}

bool fv_store_add(FvStore *store, FvItem *item, FvBytes content, FvError *error)
{
    if (item->key.kind == FV_ITEM_IMAGE)
        remove_if_damaged(store, item->key);
    bool added = store->kind->add(store, item, content, error);
    if (added && item->state == FV_ITEM_QUEUED)
        fv_store_wake(store);
    return added;
}

static double progress_here(FvStore *store, const FvItemKey *key)
{
    double progress = 0;
    pthread_mutex_lock(&store->lease_lock);
    for (FvLease *lease = LIST_FIRST(&store->leases); lease; lease = LIST_NEXT(lease, link))
        if (strcmp(lease->job.key.id.text, key->id.text) == 0 &&
            strcmp(lease->job.key.owner.text, key->owner.text) == 0)
            progress = fv_cancel_token_progress(lease->cancel);
    pthread_mutex_unlock(&store->lease_lock);
    return progress;
}

/* The progress first: it goes with the job's end, and must not seem to fall before that. */
bool fv_store_find(FvStore *store, FvItem *item, FvError *error)
{
    double progress = item->key.kind == FV_ITEM_JOB ? progress_here(store, &item->key) : 0;
    bool found = store->kind->find(store, item, error);
    item->progress = FV_MAX(item->progress, progress);
    return found;
}

bool fv_store_keep(FvStore *store, FvItemKey key, double seconds, FvError *error)
{
    return store->kind->keep(store, key, seconds, error);
}

bool fv_store_remove(FvStore *store, FvItemKey key, FvError *error)
{
    return store->kind->remove(store, key, error);
}

int fv_store_open_content(FvStore *store, const FvItem *item, FvError *error)
{
    return store->kind->open_content(store, item, NULL, error);
}

FvBytes fv_store_map_content(FvStore *store, const FvItem *item, const FvCancelToken *cancel,
                             FvError *error)
{
    int file = store->kind->open_content(store, item, cancel, error);
    if (file < 0)
        return (FvBytes){0};
    void *data = mmap(NULL, FV_MAX(item->size, 1), PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (data != MAP_FAILED)
        return (FvBytes){data, item->size};
    fv_out_of_memory(error);
    return (FvBytes){0};
}

void fv_store_unmap(FvBytes content)
{
    if (content.data)
        munmap((void *)content.data, FV_MAX(content.size, 1));
}

bool fv_store_claim_job(FvStore *store, FvLease *lease, FvItem *job, FvError *error)
{
    if (!store->kind->claim_job(store, job, error))
        return false;
    lease->runs_alone =
        job->crashes >= store->kind->suspect_crashes && job->crashes < FATAL_CRASHES;
    lease->job = *job;
    lease->job.about = NULL;
    lease->renewal_due = fv_now() + FV_RENEWAL_SECONDS;
    pthread_mutex_lock(&store->lease_lock);
    LIST_INSERT_HEAD(&store->leases, lease, link);
    pthread_mutex_unlock(&store->lease_lock);
    fv_store_notify(store, job->key.id.text);
    return true;
}

void fv_store_release(FvStore *store, FvLease *lease)
{
    pthread_mutex_lock(&store->lease_lock);
    LIST_REMOVE(lease, link);
    pthread_mutex_unlock(&store->lease_lock);
}

void fv_store_cancel_leases(FvStore *store, const FvItem *job)
{
    pthread_mutex_lock(&store->lease_lock);
    for (FvLease *lease = LIST_FIRST(&store->leases); lease; lease = LIST_NEXT(lease, link))
        if (strcmp(lease->job.blob.text, job->blob.text) == 0 &&
            (!job->lease_id.text[0] || strcmp(lease->job.lease_id.text, job->lease_id.text) == 0))
            fv_cancel(lease->cancel);
    pthread_mutex_unlock(&store->lease_lock);
}

void fv_store_await_job(FvStore *store)
{
    store->kind->await_job(store);
}

void fv_store_wake(FvStore *store)
{
    if (store->kind->wake)
        store->kind->wake(store);
}

bool fv_store_begin_job(FvStore *store, const FvItem *job, FvError *error)
{
    if (job->crashes >= FATAL_CRASHES)
        return fv_fail(error, FV_INTERNAL, "%s while this job ran alone, so it is not tried again.",
                       store->kind->fatal_crash_text);
    return store->kind->begin_job(store, job, error);
}

bool fv_store_requeue_job(FvStore *store, const FvItem *job, FvError *error)
{
    if (!store->kind->requeue_job(store, job, error))
        return false;
    fv_store_wake(store);
    return true;
}

bool fv_store_end_job(FvStore *store, FvItem *job, FvBytes result, FvError *error)
{
    FvItem unfinished = *job;
    if (!store->kind->end_job(store, job, result, error))
        return false;
    fv_store_cancel_leases(store, &unfinished);
    fv_store_notify(store, job->key.id.text);
    return true;
}

bool fv_fail_to_find(FvItemKey key, FvError *error)
{
    return fv_fail(error, FV_NOT_FOUND, "There is no %s %s. It may have expired, or been deleted.",
                   key.kind == FV_ITEM_IMAGE ? "stored image" : "job", key.id.text);
}

bool fv_fail_as_gone(FvError *error)
{
    return fv_fail(error, FV_NOT_FOUND, "It has just expired, or been deleted.");
}

bool fv_fail_as_ended(FvError *error)
{
    return fv_fail(error, FV_CONFLICT, "The job has ended already.");
}

bool fv_fail_for_room(const FvStore *store, size_t size, FvError *error)
{
    return fv_fail(error, FV_NO_SPACE,
                   "The store has no room for %s more within its %s. Delete images or jobs, wait "
                   "for them to expire, or raise the setting store-size.",
                   fv_size_text(size).text, fv_size_text(store->settings->store_size).text);
}

bool fv_fail_for_share(const FvStore *store, size_t size, FvError *error)
{
    return fv_fail(error, FV_NO_SPACE,
                   "This client has no room for %s more within its %s of the store. Delete images "
                   "or jobs, wait for them to expire, or raise the setting store-share.",
                   fv_size_text(size).text, fv_size_text(store->settings->store_share).text);
}

bool fv_fail_for_backlog(const FvStore *store, FvError *error)
{
    return fv_fail(error, FV_BUSY,
                   "This client has %d jobs waiting, as many as max-jobs allows. "
                   "Try again once some have run.",
                   store->settings->max_jobs);
}
