/* Stored images and asynchronous jobs: what must outlast the process. They are in state-dir, or
 * with the setting `broker` shared by a fleet. Once a function that changes something has returned
 * true, the change is on disk, or with the broker. FV_BUSY says that the same call may work later.
 * Any thread that may block may call it. */
#pragma once

#include "core/stream.h"
#include "server/common/digest.h"
#include "server/common/io_pool.h"
#include "server/common/json.h"
#include "server/settings/settings.h"

typedef enum { FV_ITEM_IMAGE, FV_ITEM_JOB } FvItemKind;

/* The numbers are on disk. An image is always done. */
typedef enum {
    FV_ITEM_QUEUED,
    FV_ITEM_RUNNING,
    FV_ITEM_DONE,
    FV_ITEM_FAILED,
    FV_ITEM_CANCELED,
} FvItemState;

typedef struct {
    FvItemKind kind;
    FvHex owner, id;
} FvItemKey;

typedef struct {
    FvItemKey key;
    FvItemState state;
    json_t *about;   /* whatever its user keeps beside the content; the item's holder frees it */
    FvHex blob;      /* names the content, and is never used again; empty if there is none */
    size_t size;     /* of the content: an image's file, or a job's upload and later its result */
    int64_t expires; /* in Unix time; 0 until it has ended */
    int crashes;     /* how often a daemon went down while it ran */
    FvHex lease_id;  /* in a fleet, of a claimed job: the fencing token */
    double progress; /* of a running job, as its daemon last reported it */
} FvItem;

typedef struct {
    size_t bytes;
    int queued_jobs, running_jobs; /* as of the last fv_store_sweep */
    int64_t lapsed_leases;         /* likewise */
} FvStoreUsage;

typedef struct FvStore FvStore;

/* Jobs whose daemon went down go back to the queue, with one more crash to their name. */
FvStore *fv_store_open(const FvSettings *settings, FvError *error);
void fv_store_close(FvStore *store); /* takes NULL */
/* Whether the one in state-dir could be opened, as far as can be told without changing it. */
bool fv_store_inspect(const FvSettings *settings, FvError *error);
/* From now on the pool is notified of the id of each job that begins or ends. */
void fv_store_notify_through(FvStore *store, FvIoPool *io_pool);
/* Removes what has expired. */
void fv_store_sweep(FvStore *store);
FvStoreUsage fv_store_usage(FvStore *store); /* does not block */

/* Stores an item of this key and `about`, and fills in the rest. If the key is taken, the item
 * becomes the one that has it, and an image is kept for at least image-ttl from now. */
bool fv_store_add(FvStore *store, FvItem *item, FvBytes content, FvError *error);
/* Fills in an item from its key. Frees the `about` that it had. */
bool fv_store_find(FvStore *store, FvItem *item, FvError *error);
/* Keeps an image for at least this long from now. */
bool fv_store_keep(FvStore *store, FvItemKey key, double seconds, FvError *error);
bool fv_store_remove(FvStore *store, FvItemKey key, FvError *error);

/* An item's content, which stays readable if the item goes. -1, or no data, after a failure. */
int fv_store_open_content(FvStore *store, const FvItem *item, FvError *error);
FvBytes fv_store_map_content(FvStore *store, const FvItem *item, const FvCancelToken *cancel,
                             FvError *error);
void fv_store_unmap(FvBytes content); /* takes no data */

/* A worker's right to run a job. The store renews it, reads the job's progress from `cancel`, and
 * cancels that if the job is canceled or the lease lapses. A job whose lease has lapsed goes back
 * to the queue with one more crash to its name. */
typedef struct FvLease {
    FvCancelToken *cancel; /* set by the worker */
    bool runs_alone;       /* the job is suspected of a crash */

    /* The store's own. */
    FvItem job; /* without its `about` */
    double renewal_due;
    LIST_ENTRY(FvLease) link;
} FvLease;

/* Leases the next queued job: those that have crashed first, then the owners' by turns. False with
 * no error if there is none. The lease must be released, whatever becomes of the job. */
bool fv_store_claim_job(FvStore *store, FvLease *lease, FvItem *job, FvError *error);
void fv_store_release(FvStore *store, FvLease *lease);
/* For one thread at a time. Returns when there may be a job, or soon after fv_store_wake. */
void fv_store_await_job(FvStore *store);
void fv_store_wake(FvStore *store);
/* Before a claimed job runs. Refuses one that has ended since, or has crashed too often. */
bool fv_store_begin_job(FvStore *store, const FvItem *job, FvError *error);
bool fv_store_requeue_job(FvStore *store, const FvItem *job, FvError *error);
/* Gives a job that was found or claimed its `state`, `about` and result (no data if it has none).
 * FV_CONFLICT if it has ended or gone since, or the lease has lapsed. */
bool fv_store_end_job(FvStore *store, FvItem *job, FvBytes result, FvError *error);

static inline bool fv_item_has_ended(const FvItem *item)
{
    return item->state >= FV_ITEM_DONE;
}
