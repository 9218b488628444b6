/* The stored jobs' way from queued to ended. The SQL spells "queued" as 0, as its indexes do. */
#include "server/store/local.h"

#include <stdlib.h>

/* The very job that was found or claimed, and only until it ends. */
#define UNFINISHED " WHERE blob = ?1 AND state < 2"

_Static_assert(FV_ITEM_QUEUED == 0 && FV_ITEM_RUNNING == 1, "the SQL has these numbers");

int64_t fv_queue_next_turn(FvLocal *store, const FvHex *owner, FvError *error)
{
    FvSql waiting = {"SELECT count(*) FROM items WHERE state = 0 AND owner = ?",
                     {FV_SQL_TEXT(owner->text)}};
    if (fv_sql_number(store->writer, waiting, error) >= store->base.settings->max_jobs)
        fv_fail_for_backlog(&store->base, error);
    /* After the owner's last, or else beside the first of all. */
    FvSql turn = {"SELECT coalesce((SELECT max(turn) + 1 FROM items WHERE state = 0 AND owner = ?),"
                  " (SELECT min(turn) FROM items WHERE state = 0 AND crashes = 0))",
                  {FV_SQL_TEXT(owner->text)}};
    return fv_sql_number(store->writer, turn, error);
}

bool fv_local_claim_job(FvStore *base, FvItem *job, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    FvSql sql = {.text =
                     "UPDATE items SET state = 1 WHERE rowid = (SELECT rowid FROM items WHERE "
                     "state = 0 ORDER BY crashes DESC, turn LIMIT 1) RETURNING " FV_ITEM_COLUMNS};
    return fv_local_write(store, sql, job, error) > 0;
}

void fv_local_await_job(FvStore *base)
{
    FvLocal *store = (FvLocal *)base;
    sem_wait(&store->wakeups);
    while (sem_trywait(&store->wakeups) == 0) /* the caller looks for a job after all of them */
        continue;
}

void fv_local_wake(FvStore *base)
{
    sem_post(&((FvLocal *)base)->wakeups);
}

/* A cancel that came just after the claim has found no lease yet. */
bool fv_local_begin_job(FvStore *base, const FvItem *job, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    FvSql sql = {"SELECT 1 FROM items" UNFINISHED, {FV_SQL_TEXT(job->blob.text)}};
    return fv_local_read(store, sql, NULL, error) > 0 || fv_fail_as_ended(error);
}

bool fv_local_requeue_job(FvStore *base, const FvItem *job, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    FvSql sql = {"UPDATE items SET state = 0" UNFINISHED, {FV_SQL_TEXT(job->blob.text)}};
    return fv_local_write(store, sql, NULL, error) >= 0;
}

static bool record_end(FvLocal *store, const FvHex *upload, const FvItem *ended, FvError *error)
{
    char *about = fv_json_dump(json_incref(ended->about));
    if (!about)
        return fv_out_of_memory(error);
    FvSql sql = {
        "UPDATE items SET state = ?2, about = ?3, blob = ?4, size = ?5, expires = ?6" UNFINISHED
        " RETURNING 1",
        {FV_SQL_TEXT(upload->text), FV_SQL_NUMBER(ended->state), FV_SQL_TEXT(about),
         FV_SQL_TEXT(ended->blob.text), FV_SQL_NUMBER(ended->size), FV_SQL_NUMBER(ended->expires)}};
    pthread_mutex_lock(&store->writing);
    int count, attempt = 0;
    do
        count = fv_sql_each(store->writer, sql, NULL, NULL, error);
    while (count < 0 && ended->state == FV_ITEM_CANCELED &&
           fv_local_make_room(store, attempt++, error));
    pthread_mutex_unlock(&store->writing);
    free(about);
    return count > 0 || fv_fail_as_ended(error);
}

bool fv_local_end_job(FvStore *base, FvItem *job, FvBytes result, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    FvItem ended = {job->key, job->state, job->about, .crashes = job->crashes,
                    .expires = fv_expiry_after(store->base.settings->job_ttl)};
    ended.size = result.data ? job->size : 0;
    if (result.data && !fv_content_put(store, &ended, result, 0, error))
        return false;
    bool recorded = record_end(store, &job->blob, &ended, error);
    fv_content_drop(store, recorded ? job : &ended, 0);
    if (recorded)
        *job = ended;
    return recorded;
}
