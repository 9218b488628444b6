/* Adding, finding and removing items, and their contents. */
#include "core/clock.h"
#include "server/store/blobs.h"
#include "server/store/local.h"

#include <math.h>
#include <stdlib.h>

static FvHex hex_column(sqlite3_stmt *row, int column)
{
    return fv_hex_copy((const char *)sqlite3_column_text(row, column));
}

static void read_item(sqlite3_stmt *row, void *item)
{
    json_decref(((FvItem *)item)->about);
    *(FvItem *)item = (FvItem){
        .key = {sqlite3_column_int(row, 0), hex_column(row, 1), hex_column(row, 2)},
        .state = sqlite3_column_int(row, 3),
        .about = json_loads((const char *)sqlite3_column_text(row, 4), 0, NULL),
        .blob = hex_column(row, 5),
        .size = sqlite3_column_int64(row, 6),
        .expires = sqlite3_column_int64(row, 7),
        .crashes = sqlite3_column_int(row, 8),
    };
}

int fv_local_read(FvLocal *store, FvSql sql, FvItem *item, FvError *error)
{
    pthread_mutex_lock(&store->reading);
    int count = fv_sql_each(store->reader, sql, item ? read_item : NULL, item, error);
    pthread_mutex_unlock(&store->reading);
    return count;
}

int fv_local_write(FvLocal *store, FvSql sql, FvItem *item, FvError *error)
{
    pthread_mutex_lock(&store->writing);
    int count = fv_sql_each(store->writer, sql, item ? read_item : NULL, item, error);
    pthread_mutex_unlock(&store->writing);
    return count;
}

static void note_usage(sqlite3_stmt *row, void *store)
{
    fv_json_set(&((FvLocal *)store)->usage, hex_column(row, 0).text,
                json_integer(sqlite3_column_int64(row, 1)));
}

bool fv_usage_recount(FvLocal *store, FvError *error)
{
    if (!store->base.settings->store_share)
        return true;
    json_decref(store->usage);
    store->usage = json_object();
    FvSql sql = {"SELECT owner, sum(size + ?) FROM items GROUP BY owner",
                 {FV_SQL_NUMBER(FV_ITEM_OVERHEAD)}};
    return fv_sql_each(store->writer, sql, note_usage, store, error) >= 0 &&
           (store->usage || fv_out_of_memory(error));
}

/* Changes an owner's usage. Gives the new one, or -1 if there is no memory for a first entry. */
static json_int_t count_usage(FvLocal *store, const FvHex *owner, json_int_t change)
{
    if (!store->usage)
        return 0;
    pthread_mutex_lock(&store->counting);
    if (!json_object_get(store->usage, owner->text))
        json_object_set_new(store->usage, owner->text, json_integer(0));
    json_t *entry = json_object_get(store->usage, owner->text);
    json_int_t usage = json_integer_value(entry) + change;
    bool is_counted = json_integer_set(entry, usage) == 0;
    pthread_mutex_unlock(&store->counting);
    return is_counted ? usage : -1;
}

static void release(FvLocal *store, const FvItem *item, size_t overhead)
{
    store->base.bytes -= item->size + overhead;
    count_usage(store, &item->key.owner, -(json_int_t)(item->size + overhead));
}

bool fv_content_put(FvLocal *store, FvItem *item, FvBytes content, size_t overhead, FvError *error)
{
    const FvSettings *settings = store->base.settings;
    size_t replaced = item->size, needed = content.size + overhead;
    json_int_t usage = count_usage(store, &item->key.owner, (json_int_t)needed);
    if (usage < 0)
        return fv_out_of_memory(error);
    item->size = content.size;
    item->blob = fv_random_hex();
    size_t total = atomic_fetch_add(&store->base.bytes, needed) + needed;
    if ((size_t)usage > settings->store_share + replaced)
        fv_fail_for_share(&store->base, content.size, error);
    else if (total > settings->store_size + replaced)
        fv_fail_for_room(&store->base, content.size, error);
    else if (fv_blob_write(store->folder, item->blob.text, content, error))
        return true;
    release(store, item, overhead);
    return false;
}

void fv_content_drop(FvLocal *store, const FvItem *item, size_t overhead)
{
    fv_blob_remove(store->folder, item->blob.text);
    release(store, item, overhead);
}

typedef struct {
    FvItem items[FV_REMOVAL_BATCH];
    int count;
} Removed;

static void note_removed(sqlite3_stmt *row, void *context)
{
    Removed *removed = context;
    removed->items[removed->count++] = (FvItem){.key.owner = hex_column(row, 2),
                                                .blob = hex_column(row, 0),
                                                .size = sqlite3_column_int64(row, 1)};
}

/* The blobs go only once the removal is on disk. */
int fv_items_remove(FvLocal *store, FvSql deletion, FvError *error)
{
    Removed removed;
    int count, attempt = 0;
    do {
        removed.count = 0;
        count = fv_sql_each(store->writer, deletion, note_removed, &removed, error);
    } while (count < 0 && fv_local_make_room(store, attempt++, error));
    for (int i = 0; i < count; i++)
        fv_content_drop(store, &removed.items[i], FV_ITEM_OVERHEAD);
    return count;
}

bool fv_local_remove(FvStore *base, FvItemKey key, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    FvSql sql = {"DELETE FROM items" FV_BY_KEY FV_RETURNING_CONTENT, {FV_KEY_VALUES(key)}};
    pthread_mutex_lock(&store->writing);
    int count = fv_items_remove(store, sql, error);
    pthread_mutex_unlock(&store->writing);
    return count > 0 || fv_fail_to_find(key, error);
}

bool fv_local_find(FvStore *base, FvItem *item, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    FvItemKey key = item->key;
    FvSql sql = {"SELECT " FV_ITEM_COLUMNS " FROM items" FV_BY_KEY
                 " AND expires NOT BETWEEN 1 AND ?4",
                 {FV_KEY_VALUES(key), FV_SQL_NUMBER(fv_unix_time())}};
    if (fv_local_read(store, sql, item, error) <= 0)
        return fv_fail_to_find(key, error);
    return item->about || fv_out_of_memory(error);
}

int64_t fv_expiry_after(double seconds)
{
    return fv_unix_time() + 1 + (int64_t)ceil(seconds);
}

/* An image that lasts long enough already costs no write. */
bool fv_local_keep(FvStore *base, FvItemKey key, double seconds, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    int64_t expires = fv_expiry_after(seconds);
    FvItem item = {.key = key};
    bool is_due = fv_local_find(base, &item, error) && item.expires < expires;
    json_decref(item.about);
    if (!is_due)
        return !fv_failed(error);
    FvSql sql = {"UPDATE items SET expires = max(expires, ?4)" FV_BY_KEY " RETURNING 1",
                 {FV_KEY_VALUES(key), FV_SQL_NUMBER(expires)}};
    return fv_local_write(store, sql, NULL, error) > 0 || fv_fail_to_find(key, error);
}

/* Under `writing`. True if the key is taken; then the item becomes the one that has it. */
static bool adopt(FvLocal *store, FvItem *item, FvError *error)
{
    FvItemKey key = item->key;
    FvSql drop_expired = {"DELETE FROM items" FV_BY_KEY
                          " AND expires BETWEEN 1 AND ?4" FV_RETURNING_CONTENT,
                          {FV_KEY_VALUES(key), FV_SQL_NUMBER(fv_unix_time())}};
    FvSql renew = {"UPDATE items SET expires = max(expires, ?4)" FV_BY_KEY
                   " RETURNING " FV_ITEM_COLUMNS,
                   {FV_KEY_VALUES(key), FV_SQL_NUMBER(item->expires)}};
    FvSql find = {"SELECT " FV_ITEM_COLUMNS " FROM items" FV_BY_KEY, {FV_KEY_VALUES(key)}};
    return fv_items_remove(store, drop_expired, error) == 0 &&
           fv_sql_each(store->writer, key.kind == FV_ITEM_IMAGE ? renew : find, read_item, item,
                       error) > 0;
}

/* Under `writing`. */
static bool insert(FvLocal *store, const FvItem *item, FvError *error)
{
    int64_t turn = 0;
    if (item->state == FV_ITEM_QUEUED)
        turn = fv_queue_next_turn(store, &item->key.owner, error);
    char *about = fv_json_dump(json_incref(item->about));
    if (!about)
        fv_out_of_memory(error);
    FvSql sql = {"INSERT INTO items (" FV_ITEM_COLUMNS
                 ", turn) VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
                 {FV_KEY_VALUES(item->key), FV_SQL_NUMBER(item->state), FV_SQL_TEXT(about),
                  FV_SQL_TEXT(item->blob.text), FV_SQL_NUMBER(item->size),
                  FV_SQL_NUMBER(item->expires), FV_SQL_NUMBER(turn)}};
    bool inserted = !fv_failed(error) && fv_sql_run(store->writer, sql, error);
    free(about);
    return inserted;
}

bool fv_local_lacks_content(FvStore *base, const FvItem *item)
{
    return !fv_blob_is_whole(((FvLocal *)base)->folder, item->blob.text, item->size);
}

/* The content is written outside the lock, so the key is looked for before it and after. */
bool fv_local_add(FvStore *base, FvItem *item, FvBytes content, FvError *error)
{
    FvLocal *store = (FvLocal *)base;
    bool is_image = item->key.kind == FV_ITEM_IMAGE;
    item->state = is_image ? FV_ITEM_DONE : FV_ITEM_QUEUED;
    item->expires = is_image ? fv_expiry_after(store->base.settings->image_ttl) : 0;
    pthread_mutex_lock(&store->writing);
    bool taken = adopt(store, item, error);
    pthread_mutex_unlock(&store->writing);
    if (taken || fv_failed(error) || !fv_content_put(store, item, content, FV_ITEM_OVERHEAD, error))
        return taken && (item->about || fv_out_of_memory(error));

    FvItem written = *item;
    pthread_mutex_lock(&store->writing);
    bool inserted = !adopt(store, item, error) && insert(store, item, error);
    pthread_mutex_unlock(&store->writing);
    if (!inserted)
        fv_content_drop(store, &written, FV_ITEM_OVERHEAD);
    return !fv_failed(error) && (item->about || fv_out_of_memory(error));
}

int fv_local_open_content(FvStore *base, const FvItem *item, const FvCancelToken *cancel,
                          FvError *error)
{
    (void)cancel;
    FvLocal *store = (FvLocal *)base;
    return fv_blob_open(store->folder, item->blob.text, item->size, error);
}
