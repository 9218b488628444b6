/* The store of daemons that share a broker, and what it offers beyond store.h. Any thread that may
 * block may call it.
 *
 * A claim on a job lapses unless it is renewed. The job then goes back to the queue with one more
 * crash to its name, and its former holder can no longer end it. */
#pragma once

#include "core/stream.h"
#include "server/common/io_pool.h"
#include "server/store/store.h"

typedef struct FvFleet FvFleet;

/* Fails for what must be mended, such as a wrong password, but not for a broker that is away. */
FvStore *fv_fleet_open(const FvSettings *settings, FvError *error);
/* NULL for a local store, and for none. */
FvFleet *fv_fleet_of(FvStore *store);

/* From now on `errands` hears the id of each job that ends after this daemon has added or found
 * it. NULL stops that. */
void fv_fleet_tell(FvFleet *fleet, FvIoPool *io_pool);

/* Returns once there may be a job to claim, or after a fraction of a second. */
void fv_fleet_await_job(FvFleet *fleet);

typedef struct FvLease {
    FvItem job;
    FvCancelToken *cancel;
    double due;
    LIST_ENTRY(FvLease) link;
} FvLease;

/* Between these two calls the claim on the job is renewed, and the fleet sees the watch's progress.
 * The watch is canceled if the job is, or if the claim lapses. `hold` is the fleet's meanwhile. */
void fv_fleet_keep_lease(FvFleet *fleet, FvLease *lease, const FvItem *job, FvCancelToken *cancel);
void fv_fleet_release(FvFleet *fleet, FvLease *lease);

/* For a job with a crash to its name. It may have to wait long after its claim, so a lapse counts
 * as another crash only after this call. */
bool fv_fleet_begin_rerun(FvFleet *fleet, const FvItem *job, FvError *error);

/* These do not block. */
bool fv_fleet_is_there(FvFleet *fleet, FvError *error);
/* What the fleet's daemons have agreed on, for signed URLs. */
FvHex fv_fleet_secret(FvFleet *fleet);
/* In the whole fleet, as of the last fv_store_tidy. */
int64_t fv_fleet_lapsed_claims(FvFleet *fleet);
