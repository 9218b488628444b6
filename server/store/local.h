/* What the files that implement store.h on SQLite and a folder share. */
#pragma once

#include "server/store/database.h"
#include "server/store/kind.h"

#include <semaphore.h>

enum { FV_REMOVAL_BATCH = 256 };

typedef struct {
    FvStore base;
    int folder; /* of the blobs; its lock keeps other daemons out */

    /* Two connections, so that a look-up never waits for the disk on another's behalf. */
    pthread_mutex_t writing, reading;
    sqlite3 *writer, *reader;
    sem_t wakeups;

    pthread_mutex_t counting; /* guards `usage` */
    json_t *usage;            /* each owner's bytes, where store-share is set */
} FvLocal;

bool fv_local_add(FvStore *base, FvItem *item, FvBytes content, FvError *error);
bool fv_local_find(FvStore *base, FvItem *item, FvError *error);
bool fv_local_keep(FvStore *base, FvItemKey key, double seconds, FvError *error);
bool fv_local_remove(FvStore *base, FvItemKey key, FvError *error);
bool fv_local_lacks_content(FvStore *base, const FvItem *item);
int fv_local_open_content(FvStore *base, const FvItem *item, const FvCancelToken *cancel,
                          FvError *error);
bool fv_local_claim_job(FvStore *base, FvItem *job, FvError *error);
void fv_local_await_job(FvStore *base);
void fv_local_wake(FvStore *base);
bool fv_local_begin_job(FvStore *base, const FvItem *job, FvError *error);
bool fv_local_requeue_job(FvStore *base, const FvItem *job, FvError *error);
bool fv_local_end_job(FvStore *base, FvItem *job, FvBytes result, FvError *error);

/* The columns that make an item, and the clause for FV_KEY_VALUES. */
#define FV_ITEM_COLUMNS "kind, owner, id, state, about, blob, size, expires, crashes"
#define FV_RETURNING_CONTENT " RETURNING blob, size, owner"
#define FV_BY_KEY " WHERE kind = ?1 AND owner = ?2 AND id = ?3"
#define FV_KEY_VALUES(key) \
    FV_SQL_NUMBER((key).kind), FV_SQL_TEXT((key).owner.text), FV_SQL_TEXT((key).id.text)

/* Each runs one statement under its connection's lock, and gives the number of rows, or -1. The row
 * becomes `item`, unless that is NULL. */
int fv_local_read(FvLocal *store, FvSql sql, FvItem *item, FvError *error);
int fv_local_write(FvLocal *store, FvSql sql, FvItem *item, FvError *error);

/* Books room for the content and writes it, then sets the item's `blob` and `size`. The content
 * that the item had counts as free room, since the caller is about to drop it. */
bool fv_content_put(FvLocal *store, FvItem *item, FvBytes content, size_t overhead, FvError *error);
void fv_content_drop(FvLocal *store, const FvItem *item, size_t overhead);
/* Sets `usage` from the database. */
bool fv_usage_recount(FvLocal *store, FvError *error);

int64_t fv_expiry_after(double seconds);

/* Under `writing`. After a write that frees room has failed: if the disk is full, makes room for
 * the database, clears the error and returns true. `attempt` counts from 0. */
bool fv_local_make_room(FvLocal *store, int attempt, FvError *error);
/* Sets aside the disk space that it gives up, where that is free. */
void fv_local_fill_reserve(FvLocal *store);

/* Under `writing`. Runs a DELETE of up to FV_REMOVAL_BATCH items with FV_RETURNING_CONTENT,
 * and drops their contents. Gives their number, or -1. */
int fv_items_remove(FvLocal *store, FvSql deletion, FvError *error);
/* Under `writing`. The position in the queue for a new job of this owner's; fails if it has too
 * many.
 */
int64_t fv_queue_next_turn(FvLocal *store, const FvHex *owner, FvError *error);
