/* What a kind of store implements: local.c on SQLite and a folder, and server/store/fleet on a
 * broker. */
#pragma once

#include "server/store/store.h"

#include <pthread.h>
#include <stdatomic.h>

/* What an item counts for beside its content, so that store-size bounds their number too. */
enum { FV_ITEM_OVERHEAD = 4096 };

#define FV_RENEWAL_SECONDS 0.2

/* As the functions of store.h. */
typedef struct {
    void (*close)(FvStore *store);
    void (*sweep)(FvStore *store);
    bool (*add)(FvStore *store, FvItem *item, FvBytes content, FvError *error);
    bool (*find)(FvStore *store, FvItem *item, FvError *error);
    bool (*keep)(FvStore *store, FvItemKey key, double seconds, FvError *error);
    bool (*remove)(FvStore *store, FvItemKey key, FvError *error);
    bool (*lacks_content)(FvStore *store, const FvItem *item); /* only if that is known */
    int (*open_content)(FvStore *store, const FvItem *item, const FvCancelToken *cancel,
                        FvError *error);
    bool (*claim_job)(FvStore *store, FvItem *job, FvError *error);
    void (*await_job)(FvStore *store);
    void (*wake)(FvStore *store); /* NULL where await_job returns soon anyway */
    bool (*begin_job)(FvStore *store, const FvItem *job, FvError *error);
    bool (*requeue_job)(FvStore *store, const FvItem *job, FvError *error);
    bool (*end_job)(FvStore *store, FvItem *job, FvBytes result, FvError *error);

    int suspect_crashes;          /* a job with this many runs alone */
    const char *fatal_crash_text; /* what has happened to a job that is not tried again */
} FvStoreKind;

/* The first member of each kind's own struct. */
struct FvStore {
    const FvStoreKind *kind;
    const FvSettings *settings;
    atomic_size_t bytes;
    atomic_int queued_jobs, running_jobs;
    atomic_llong lapsed_leases;
    _Atomic(FvIoPool *) io_pool;

    pthread_mutex_t lease_lock; /* never held across I/O */
    LIST_HEAD(, FvLease) leases;
};

FvStore *fv_local_open(const FvSettings *settings, FvError *error);

void fv_store_notify(FvStore *store, const char *job_id);
/* Stops the work on this daemon's runs of the job: that of one lease, if the job names it. */
void fv_store_cancel_leases(FvStore *store, const FvItem *job);

/* The refusals, in the same words from each kind. All return false. */
bool fv_fail_to_find(FvItemKey key, FvError *error);
bool fv_fail_as_gone(FvError *error);
bool fv_fail_as_ended(FvError *error);
bool fv_fail_for_room(const FvStore *store, size_t size, FvError *error);
bool fv_fail_for_share(const FvStore *store, size_t size, FvError *error);
bool fv_fail_for_backlog(const FvStore *store, FvError *error);
