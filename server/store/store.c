/* What all kinds of store have in common. */
#include "server/common/text.h"
#include "server/store/fleet/fleet.h"
#include "server/store/kind.h"

#include <sys/mman.h>
#include <unistd.h>

FvStore *fv_store_open(const FvSettings *settings, FvError *error)
{
    return settings->broker ? fv_fleet_open(settings, error) : fv_local_open(settings, error);
}

void fv_store_close(FvStore *store)
{
    if (store)
        store->kind->close(store);
}

void fv_store_tidy(FvStore *store)
{
    store->kind->tidy(store);
}

FvStoreUsage fv_store_usage(FvStore *store)
{
    return (FvStoreUsage){store->bytes, store->queued_jobs, store->running_jobs};
}

bool fv_store_add(FvStore *store, FvItem *item, FvBytes content, FvError *error)
{
    return store->kind->add(store, item, content, error);
}

bool fv_store_find(FvStore *store, FvItem *item, FvError *error)
{
    return store->kind->find(store, item, error);
}

bool fv_store_remove(FvStore *store, FvItemKey key, FvError *error)
{
    return store->kind->remove(store, key, error);
}

int fv_store_open_content(FvStore *store, const FvItem *item, FvError *error)
{
    return store->kind->open_content(store, item, error);
}

FvBytes fv_store_map_content(FvStore *store, const FvItem *item, FvError *error)
{
    int file = fv_store_open_content(store, item, error);
    if (file < 0)
        return (FvBytes){0};
    void *data = mmap(NULL, FV_MAX(item->size, 1), PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (data != MAP_FAILED)
        return (FvBytes){data, item->size};
    fv_fail_for_store_memory(error);
    return (FvBytes){0};
}

void fv_store_unmap(FvBytes content)
{
    if (content.data)
        munmap((void *)content.data, FV_MAX(content.size, 1));
}

bool fv_store_claim_job(FvStore *store, FvItem *job, FvError *error)
{
    return store->kind->claim_job(store, job, error);
}

bool fv_store_unclaim_job(FvStore *store, const FvItem *job, FvError *error)
{
    return store->kind->unclaim_job(store, job, error);
}

bool fv_store_end_job(FvStore *store, FvItem *job, FvBytes result, FvError *error)
{
    return store->kind->end_job(store, job, result, error);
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

bool fv_fail_for_backlog(const FvStore *store, FvError *error)
{
    return fv_fail(error, FV_BUSY,
                   "This client has %d jobs waiting, as many as max-jobs allows. "
                   "Try again once some have run.",
                   store->settings->max_jobs);
}

bool fv_fail_for_store_memory(FvError *error)
{
    return fv_fail(error, FV_OUT_OF_MEMORY, "There is no memory to use the store. Try again.");
}
