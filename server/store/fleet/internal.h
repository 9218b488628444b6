/* What the files that implement fleet.h share. */
#pragma once

#include "server/store/fleet/fleet.h"
#include "server/store/fleet/spool.h"
#include "server/store/kind.h"

struct FvFleet {
    FvStore base;
    FvBroker *broker;
    FvBlobStore *blob_store;
    FvSpool *spool;
    char node[96]; /* this daemon's name in the consumer groups, and of its pub/sub channel */

    FvSession subscription; /* the subscriber thread's own */
    pthread_t threads[2];
    int thread_count;
    atomic_bool closing;

    pthread_mutex_t lock; /* guards the secret */
    FvHex secret;
};

/* Adds what every verb of store.lua takes. Takes over `arguments`, and passes NULL on. */
json_t *fv_fleet_arguments(const FvFleet *fleet, json_t *arguments);
/* Runs a verb, and deletes the files that it marks for deletion. The caller frees the reply. */
json_t *fv_fleet_call(FvFleet *fleet, const char *verb, json_t *arguments, FvError *error);

/* Before the threads start. A broker that is away is no failure. */
bool fv_fleet_join(FvFleet *fleet, FvError *error);
/* The threads. Both take the fleet, and end once it is closing. */
void *fv_subscribe(void *argument);
void *fv_heartbeat(void *argument);

/* With the job's `progress`. FV_CONFLICT if it has been canceled, or the lease has lapsed. */
bool fv_fleet_renew_lease(FvFleet *fleet, const FvItem *job, FvError *error);

bool fv_fleet_add(FvStore *store, FvItem *item, FvBytes content, FvError *error);
bool fv_fleet_find(FvStore *store, FvItem *item, FvError *error);
bool fv_fleet_keep(FvStore *store, FvItemKey key, double seconds, FvError *error);
bool fv_fleet_remove(FvStore *store, FvItemKey key, FvError *error);
bool fv_fleet_claim_job(FvStore *store, FvItem *job, FvError *error);
void fv_fleet_await_job(FvStore *store);
bool fv_fleet_begin_job(FvStore *store, const FvItem *job, FvError *error);
bool fv_fleet_requeue_job(FvStore *store, const FvItem *job, FvError *error);
bool fv_fleet_end_job(FvStore *store, FvItem *job, FvBytes result, FvError *error);
