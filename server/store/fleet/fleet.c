/* Opening and tidying a fleet's store. */
#include "core/clock.h"
#include "server/common/log.h"
#include "server/store/fleet/internal.h"

#include <stdlib.h>
#include <unistd.h>

/* The longest that a caller, who has other duties, spends on removals. */
#define CLEANUP_SECONDS 0.5

json_t *fv_fleet_arguments(const FvFleet *fleet, json_t *arguments)
{
    fv_json_set(&arguments, "node", json_string(fleet->node));
    fv_json_set(&arguments, "place", json_string(fleet->blob_store->name));
    fv_json_set(&arguments, "host", json_string(fleet->blob_store->host));
    fv_json_set(&arguments, "overhead", json_integer(FV_ITEM_OVERHEAD));
    return arguments;
}

static json_t *call(FvFleet *fleet, const char *verb, json_t *arguments, FvError *error)
{
    FvSession session = fv_session_begin(fleet->broker);
    json_t *reply = fv_session_call(&session, verb, fv_fleet_arguments(fleet, arguments));
    fv_session_end(&session, error);
    return reply;
}

/* The broker hands out again those that are not reported as deleted. */
static void delete_files(FvFleet *fleet, const json_t *names)
{
    FvError error = {0};
    json_t *deleted = json_array();
    double until = fv_now() + CLEANUP_SECONDS;
    for (size_t i = 0; i < json_array_size(names) && !fv_failed(&error) && fv_now() < until; i++) {
        json_t *name = json_array_get(names, i);
        if (fleet->blob_store->remove(fleet->blob_store, json_string_value(name), &error))
            fv_json_push(&deleted, json_incref(name));
    }
    if (json_array_size(deleted) > 0)
        json_decref(call(fleet, "forget_files", json_pack("{sO}", "blobs", deleted), &error));
    json_decref(deleted);
    if (fv_failed(&error))
        fv_log_line(FV_LOG_WARNING, "leaving a file's removal for later: %s", error.detail);
}

json_t *fv_fleet_call(FvFleet *fleet, const char *verb, json_t *arguments, FvError *error)
{
    json_t *reply = call(fleet, verb, arguments, error);
    const json_t *doomed = json_object_get(reply, "doomed");
    if (json_array_size(doomed) > 0)
        delete_files(fleet, doomed);
    return reply;
}

static double number_in(const json_t *reply, const char *name)
{
    return json_number_value(json_object_get(reply, name));
}

static void sweep(FvStore *store)
{
    FvFleet *fleet = (FvFleet *)store;
    FvError error = {0};
    json_int_t lapse = (json_int_t)(store->settings->claim_timeout * 1e3);
    double until = fv_now() + CLEANUP_SECONDS;
    for (bool more = true; more && fv_now() < until;) {
        json_t *reply = fv_fleet_call(fleet, "tidy", json_pack("{sI}", "lapse", lapse), &error);
        if (reply) {
            store->bytes = (size_t)number_in(reply, "bytes");
            store->queued_jobs = (int)number_in(reply, "queued");
            store->running_jobs = (int)number_in(reply, "running");
            store->lapsed_leases = (long long)number_in(reply, "lapsed");
        }
        more = json_is_true(json_object_get(reply, "more"));
        json_decref(reply);
    }
    if (fv_failed(&error) && error.status != FV_BUSY)
        fv_log_line(FV_LOG_WARNING, "cannot remove what has expired: %s", error.detail);
}

static bool lacks_content(FvStore *store, const FvItem *item)
{
    FvBlobStore *blob_store = ((FvFleet *)store)->blob_store;
    return blob_store->lacks(blob_store, item->blob.text, item->size);
}

static int open_content(FvStore *store, const FvItem *item, const FvCancelToken *cancel,
                        FvError *error)
{
    return fv_spool_open(((FvFleet *)store)->spool, item, cancel, error);
}

static void close_fleet(FvStore *store)
{
    FvFleet *fleet = (FvFleet *)store;
    fleet->closing = true;
    while (fleet->thread_count > 0)
        pthread_join(fleet->threads[--fleet->thread_count], NULL);
    if (fleet->subscription.broker)
        fv_session_close(&fleet->subscription);
    fv_spool_destroy(fleet->spool);
    if (fleet->blob_store)
        fleet->blob_store->close(fleet->blob_store);
    fv_broker_close(fleet->broker);
    free(fleet);
}

static const FvStoreKind shared = {
    .close = close_fleet,
    .sweep = sweep,
    .add = fv_fleet_add,
    .find = fv_fleet_find,
    .keep = fv_fleet_keep,
    .remove = fv_fleet_remove,
    .lacks_content = lacks_content,
    .open_content = open_content,
    .claim_job = fv_fleet_claim_job,
    .await_job = fv_fleet_await_job,
    .begin_job = fv_fleet_begin_job,
    .requeue_job = fv_fleet_requeue_job,
    .end_job = fv_fleet_end_job,
    /* Machines die for many reasons, and the jobs of one would otherwise stop all the others. */
    .suspect_crashes = 2,
    .fatal_crash_text = "A third daemon went down",
};

/* The host's name is for people. Containers may all have the same, and the same pid. */
static void name_node(FvFleet *fleet)
{
    char host[65] = "";
    gethostname(host, sizeof host - 1);
    snprintf(fleet->node, sizeof fleet->node, "%s-%.8s",
             fv_is_plain_name(host, sizeof host) ? host : "daemon", fv_random_hex().text);
}

static bool start(FvFleet *fleet, void *(*thread)(void *), FvError *error)
{
    if (pthread_create(&fleet->threads[fleet->thread_count], NULL, thread, fleet) != 0)
        return fv_fail(error, FV_INTERNAL, "Cannot start a thread.");
    fleet->thread_count++;
    return true;
}

FvStore *fv_fleet_open(const FvSettings *settings, FvError *error)
{
    FvFleet *fleet = fv_calloc(sizeof *fleet, error);
    if (!fleet)
        return NULL;
    *fleet =
        (FvFleet){{.kind = &shared, .settings = settings, .lease_lock = PTHREAD_MUTEX_INITIALIZER},
                  .broker = fv_broker_open(settings, error),
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .secret = fv_random_hex()};
    name_node(fleet);
    if (fleet->broker)
        fleet->blob_store = fv_blob_store_open(settings, fleet->broker, error);
    if (fleet->blob_store)
        fleet->spool = fv_spool_create(settings, fleet->blob_store, error);
    if (fleet->spool && fv_fleet_join(fleet, error) && start(fleet, fv_subscribe, error) &&
        start(fleet, fv_heartbeat, error))
        return &fleet->base;
    close_fleet(&fleet->base);
    return NULL;
}

FvFleet *fv_fleet_of(FvStore *store)
{
    return store && store->kind == &shared ? (FvFleet *)store : NULL;
}

bool fv_fleet_is_reachable(FvFleet *fleet, FvError *error)
{
    return fv_broker_is_reachable(fleet->broker, error);
}
