/* A fleet's images and jobs: the daemon's side of the verbs in store.lua. A file is always in the
 * blob store before the verb that names it. */
#include "server/store/fleet/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Within the shortest broker-timeout. It is also how long a daemon that stops may have to wait. */
#define BLPOP_SECONDS "0.2"

static json_t *of_key(FvItemKey key)
{
    return json_pack("{si ss ss}", "kind", key.kind, "owner", key.owner.text, "id", key.id.text);
}

/* What tells the job as it was found or claimed from any later one. */
static json_t *of_job(const FvItem *job)
{
    json_t *arguments = of_key(job->key);
    fv_json_set(&arguments, "upload", json_string(job->blob.text));
    fv_json_set(&arguments, "claim", json_string(job->lease_id.text));
    return arguments;
}

/* Adds what the item is to become, and the limits that this daemon sets on that. */
static json_t *with_content(json_t *arguments, const FvStore *store, const FvItem *item)
{
    const FvSettings *settings = store->settings;
    double ttl = item->key.kind == FV_ITEM_IMAGE ? settings->image_ttl : settings->job_ttl;
    char *about = fv_json_dump(json_incref(item->about));
    json_t *more =
        json_pack("{si ss ss sI si sI sI sI si si}", "state", item->state, "about", about, "blob",
                  item->blob.text, "size", (json_int_t)item->size, "pieces",
                  fv_chunk_count(item->size), "ttl", (json_int_t)ceil(ttl), "limit",
                  (json_int_t)settings->store_size, "share", (json_int_t)settings->store_share,
                  "max_jobs", settings->max_jobs, "patience", FV_UNNAMED_SECONDS);
    free(about);
    if (json_object_update_new(arguments, more) == 0)
        return arguments;
    json_decref(arguments);
    return NULL;
}

static FvHex hex_in(const json_t *fields, const char *name)
{
    return fv_hex_copy(json_string_value(json_object_get(fields, name)));
}

static int64_t integer_in(const json_t *fields, const char *name)
{
    return (int64_t)json_number_value(json_object_get(fields, name));
}

static void read_item(const json_t *fields, FvItem *item)
{
    json_decref(item->about);
    *item = (FvItem){
        .key = {integer_in(fields, "kind"), hex_in(fields, "owner"), hex_in(fields, "id")},
        .state = integer_in(fields, "state"),
        .about = json_loads(json_string_value(json_object_get(fields, "about")), 0, NULL),
        .blob = hex_in(fields, "blob"),
        .size = integer_in(fields, "size"),
        .expires = integer_in(fields, "expires"),
        .crashes = (int)integer_in(fields, "crashes"),
        .progress = json_number_value(json_object_get(fields, "progress")),
    };
}

static bool refuse(const FvStore *store, const char *refusal, const FvItem *item, FvError *error)
{
    if (strcmp(refusal, "missing") == 0)
        return fv_fail_to_find(item->key, error);
    if (strcmp(refusal, "ended") == 0)
        return fv_fail_as_ended(error);
    if (strcmp(refusal, "full") == 0)
        return fv_fail_for_room(store, item->size, error);
    if (strcmp(refusal, "over share") == 0)
        return fv_fail_for_share(store, item->size, error);
    if (strcmp(refusal, "backlog") == 0)
        return fv_fail_for_backlog(store, error);
    return fv_fail(error, FV_BUSY, "The file was lost on its way into the store. Try again.");
}

/* True if the verb has given an item, which `item` then becomes. */
static bool run(FvStore *store, const char *verb, json_t *arguments, FvItem *item, FvError *error)
{
    json_t *reply = fv_fleet_call((FvFleet *)store, verb, arguments, error);
    const json_t *fields = json_object_get(reply, "item");
    const char *refusal = json_string_value(json_object_get(reply, "refusal"));
    if (refusal)
        refuse(store, refusal, item, error);
    if (fields)
        read_item(fields, item);
    json_decref(reply);
    return fields != NULL;
}

static bool run_on_key(FvStore *store, const char *verb, json_t *arguments, FvItemKey key,
                       FvError *error)
{
    FvItem item = {.key = key};
    run(store, verb, arguments, &item, error);
    json_decref(item.about);
    return !fv_failed(error);
}

bool fv_fleet_find(FvStore *store, FvItem *item, FvError *error)
{
    return run(store, "find", of_key(item->key), item, error) &&
           (item->about || fv_out_of_memory(error));
}

bool fv_fleet_keep(FvStore *store, FvItemKey key, double seconds, FvError *error)
{
    json_t *arguments = of_key(key);
    fv_json_set(&arguments, "ttl", json_integer((json_int_t)ceil(seconds)));
    return run_on_key(store, "keep", arguments, key, error);
}

bool fv_fleet_remove(FvStore *store, FvItemKey key, FvError *error)
{
    return run_on_key(store, "remove", of_key(key), key, error);
}

/* What fills a broker short of store-size is most likely a backlog, which passes. */
static bool put_upload(FvBlobStore *blob_store, const FvItem *item, FvBytes content, FvError *error)
{
    if (!blob_store->put(blob_store, item->blob.text, content, error) &&
        error->status == FV_NO_SPACE)
        error->status = FV_BUSY;
    return !fv_failed(error);
}

bool fv_fleet_add(FvStore *store, FvItem *item, FvBytes content, FvError *error)
{
    FvBlobStore *blob_store = ((FvFleet *)store)->blob_store;
    item->blob = fv_random_hex();
    item->size = content.size;
    json_t *arguments = with_content(of_key(item->key), store, item);
    bool is_taken = run(store, "propose", json_incref(arguments), item, error);
    if (!is_taken && !fv_failed(error) && put_upload(blob_store, item, content, error))
        run(store, "add", json_incref(arguments), item, error);
    json_decref(arguments);
    return !fv_failed(error) && (item->about || fv_out_of_memory(error));
}

bool fv_fleet_claim_job(FvStore *store, FvItem *job, FvError *error)
{
    FvHex claim = fv_random_hex();
    if (!run(store, "claim", json_pack("{ss}", "claim", claim.text), job, error))
        return false;
    job->lease_id = claim;
    return true;
}

/* The broker wakes the daemon that has been idle for longest. */
void fv_fleet_await_job(FvStore *store)
{
    FvSession session = fv_session_begin(((FvFleet *)store)->broker);
    fv_session_command(&session, "BLPOP fovea:bell " BLPOP_SECONDS);
    if (!fv_session_end(&session, &(FvError){0}))
        usleep(100000);
}

/* A rerun may wait long after its claim, so only from now on does a lapse count as a crash. */
bool fv_fleet_begin_job(FvStore *store, const FvItem *job, FvError *error)
{
    return job->crashes == 0 || run_on_key(store, "begin_rerun", of_job(job), job->key, error);
}

bool fv_fleet_renew_lease(FvFleet *fleet, const FvItem *job, FvError *error)
{
    json_t *arguments = of_job(job);
    fv_json_set(&arguments, "progress", json_real(job->progress));
    return run_on_key(&fleet->base, "renew", arguments, job->key, error);
}

bool fv_fleet_requeue_job(FvStore *store, const FvItem *job, FvError *error)
{
    return run_on_key(store, "unclaim", of_job(job), job->key, error);
}

static bool put_result(FvStore *store, FvItem *ended, FvBytes result, FvError *error)
{
    FvBlobStore *blob_store = ((FvFleet *)store)->blob_store;
    ended->blob = fv_random_hex();
    ended->size = result.size;
    if (blob_store->remove)
        run(store, "expect_file", with_content(json_object(), store, ended), ended, error);
    return !fv_failed(error) && blob_store->put(blob_store, ended->blob.text, result, error);
}

bool fv_fleet_end_job(FvStore *store, FvItem *job, FvBytes result, FvError *error)
{
    FvItem ended = {job->key, job->state, .about = json_incref(job->about)};
    bool recorded = (!result.data || put_result(store, &ended, result, error)) &&
                    run(store, "finish", with_content(of_job(job), store, &ended), &ended, error);
    json_decref(recorded ? job->about : ended.about);
    if (recorded)
        *job = ended;
    return recorded;
}
