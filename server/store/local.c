/* Opening, recovering and tidying the local store. */
#include "server/store/local.h"
#include "core/clock.h"
#include "server/common/files.h"
#include "server/common/log.h"
#include "server/store/blobs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool count_blob(const char *name, void *count)
{
    (void)name;
    ++*(int *)count;
    return true;
}

static bool has_database(int folder)
{
    struct stat file;
    return fstatat(folder, "../" FV_DATABASE_NAME, &file, 0) == 0 && file.st_size > 0;
}

/* A new database would name none of the blobs, and so they would all be swept away. */
static bool check_database(int folder, const FvSettings *settings, FvError *error)
{
    int count = 0;
    if (!has_database(folder))
        fv_blobs_sweep(folder, count_blob, &count);
    return count == 0 || fv_fail(error, FV_UNUSABLE,
                                 "%s has stored files, but no " FV_DATABASE_NAME
                                 ". Put that back, or remove the folder 'blobs' to begin anew.",
                                 settings->state_dir);
}

/* Locked, or -1. Unless it may `make` the folder, one that could be made gives -1 and no error. */
static int take_folder(const FvSettings *settings, bool make, FvError *error)
{
    if (!settings->state_dir) {
        fv_fail(error, FV_UNUSABLE, "There is no home folder for the store. Set state-dir.");
        return -1;
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/blobs", settings->state_dir);
    if (!make && access(path, F_OK) != 0) {
        fv_could_make_folder(path, error);
        return -1;
    }
    if (!fv_make_folder(path, error))
        return -1;
    int folder = access(path, W_OK) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0)
        return folder;
    if (errno == EWOULDBLOCK)
        fv_fail(error, FV_CONFLICT, "Another daemon is using %s. Give each its own state-dir.",
                settings->state_dir);
    else
        fv_fail(error, FV_UNUSABLE, "Cannot use %s: %s.", path, strerror(errno));
    if (folder >= 0)
        close(folder);
    return -1;
}

/* A blob is spared if the question fails. */
static bool is_named(const char *blob, void *store)
{
    FvSql sql = {"SELECT 1 FROM items WHERE blob = ?", {FV_SQL_TEXT(blob)}};
    return fv_sql_each(((FvLocal *)store)->writer, sql, NULL, NULL, &(FvError){0}) != 0;
}

static bool recover(FvLocal *store, FvError *error)
{
    fv_blobs_sweep(store->folder, is_named, store);
    FvSql total = {"SELECT sum(size + ?) FROM items", {FV_SQL_NUMBER(FV_ITEM_OVERHEAD)}};
    store->base.bytes = fv_sql_number(store->writer, total, error);
    FvSql requeue = {"UPDATE items SET state = ?, crashes = crashes + 1 WHERE state = ?",
                     {FV_SQL_NUMBER(FV_ITEM_QUEUED), FV_SQL_NUMBER(FV_ITEM_RUNNING)}};
    return fv_sql_run(store->writer, requeue, error) && fv_usage_recount(store, error) &&
           !fv_failed(error);
}

static bool open_writer(FvLocal *store, FvError *error)
{
    for (int attempt = 0;; attempt++) {
        if (!store->writer)
            store->writer = fv_database_open(store->base.settings->state_dir, true, error);
        if (store->writer && recover(store, error))
            return true;
        if (!fv_local_make_room(store, attempt, error))
            return false;
    }
}

static void close_store(FvStore *base)
{
    FvLocal *store = (FvLocal *)base;
    sqlite3_close(store->reader);
    sqlite3_close(store->writer);
    if (store->folder >= 0)
        close(store->folder);
    json_decref(store->usage);
    free(store);
}

bool fv_store_inspect(const FvSettings *settings, FvError *error)
{
    int folder = take_folder(settings, false, error);
    if (folder < 0)
        return !fv_failed(error);
    if (check_database(folder, settings, error) && has_database(folder))
        sqlite3_close(fv_database_open(settings->state_dir, false, error));
    close(folder);
    return !fv_failed(error);
}

static void sweep(FvStore *base)
{
    FvLocal *store = (FvLocal *)base;
    FvSql expired = {"DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE expires "
                     "BETWEEN 1 AND ? LIMIT ?)" FV_RETURNING_CONTENT,
                     {FV_SQL_NUMBER(fv_unix_time()), FV_SQL_NUMBER(FV_REMOVAL_BATCH)}};
    FvSql queued = {.text = "SELECT count(*) FROM items WHERE state = 0"};
    FvSql running = {.text = "SELECT count(*) FROM items WHERE expires = 0 AND state = 1"};
    FvError error = {0};
    double until = fv_now() + 0.5; /* the caller has other duties */
    for (bool more = true; more && fv_now() < until;) {
        pthread_mutex_lock(&store->writing);
        more = fv_items_remove(store, expired, &error) == FV_REMOVAL_BATCH;
        fv_local_fill_reserve(store);
        base->queued_jobs = (int)fv_sql_number(store->writer, queued, &error);
        base->running_jobs = (int)fv_sql_number(store->writer, running, &error);
        pthread_mutex_unlock(&store->writing);
    }
    if (fv_failed(&error))
        fv_log_line(FV_LOG_WARNING, "cannot remove what has expired: %s", error.detail);
}

static const FvStoreKind local = {
    .close = close_store,
    .sweep = sweep,
    .add = fv_local_add,
    .find = fv_local_find,
    .keep = fv_local_keep,
    .remove = fv_local_remove,
    .lacks_content = fv_local_lacks_content,
    .open_content = fv_local_open_content,
    .claim_job = fv_local_claim_job,
    .await_job = fv_local_await_job,
    .wake = fv_local_wake,
    .begin_job = fv_local_begin_job,
    .requeue_job = fv_local_requeue_job,
    .end_job = fv_local_end_job,
    .suspect_crashes = 1,
    .fatal_crash_text = "The daemon went down twice",
};

FvStore *fv_local_open(const FvSettings *settings, FvError *error)
{
    FvLocal *store = fv_calloc(sizeof *store, error);
    if (!store)
        return NULL;
    *store =
        (FvLocal){{.kind = &local, .settings = settings, .lease_lock = PTHREAD_MUTEX_INITIALIZER},
                  take_folder(settings, true, error),
                  .writing = PTHREAD_MUTEX_INITIALIZER,
                  .reading = PTHREAD_MUTEX_INITIALIZER,
                  .counting = PTHREAD_MUTEX_INITIALIZER};
    sem_init(&store->wakeups, 0, 0);
    if (store->folder >= 0 && check_database(store->folder, settings, error) &&
        open_writer(store, error))
        store->reader = fv_database_open(settings->state_dir, false, error);
    if (store->reader) {
        fv_local_fill_reserve(store);
        return &store->base;
    }
    close_store(&store->base);
    return NULL;
}
