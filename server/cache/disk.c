#include "server/cache/disk.h"

#include "server/common/files.h"
#include "server/common/log.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A use has a row of its own, since changing a row rewrites its blob. The later use has the greater
 * id. With synchronous = NORMAL, a power cut loses the last results and damages none. */
static const char schema[] =
    "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
    "PRAGMA journal_size_limit = 4194304;"
    "CREATE TABLE IF NOT EXISTS results (key TEXT PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE IF NOT EXISTS uses (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE)";

typedef enum { READ, WRITE, USE, MEASURE, DROP_RESULT, DROP_USE, STATEMENT_COUNT } Statement;

static const char *const statements[] = {
    [READ] = "SELECT record FROM results WHERE key = ?1 AND length(record) <= ?2",
    [WRITE] = "REPLACE INTO results VALUES (?1, ?2)",
    [USE] = "REPLACE INTO uses (key) VALUES (?1)",
    [MEASURE] = ("SELECT (page_count - freelist_count) * page_size "
                 "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"),
    [DROP_RESULT] = "DELETE FROM results WHERE key = (SELECT key FROM uses ORDER BY id LIMIT 1)",
    [DROP_USE] = "DELETE FROM uses WHERE id = (SELECT min(id) FROM uses)",
};

struct FvResultFile {
    char path[PATH_MAX];
    size_t limit;
    atomic_size_t bytes;
    atomic_bool has_failed, is_damaged;
    sqlite3 *reader, *writer;
    pthread_mutex_t lock; /* guards the reader */
    sqlite3_stmt *prepared[STATEMENT_COUNT];
};

static bool check(FvResultFile *file, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        file->is_damaged = true;
    if (!atomic_exchange(&file->has_failed, true))
        fv_log_line(FV_LOG_WARNING, "the result cache, %s: %s", file->path, sqlite3_errstr(code));
    return false;
}

static bool run_script(FvResultFile *file, const char *script)
{
    return check(file, sqlite3_exec(file->writer, script, NULL, NULL, NULL));
}

/* One of the writer's statements, with as much of the result as it asks for. */
static bool run(FvResultFile *file, Statement which, const FvResult *result)
{
    sqlite3_stmt *statement = file->prepared[which];
    if (result)
        sqlite3_bind_text(statement, 1, result->key.text, -1, SQLITE_STATIC);
    if (result && which == WRITE)
        sqlite3_bind_blob64(statement, 2, result->record, result->record_size, SQLITE_STATIC);
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        file->bytes = sqlite3_column_int64(statement, 0);
    sqlite3_reset(statement);
    return check(file, code);
}

/* Down to the limit. Each round drops about as much as is too much, since measuring takes longer.
 */
static bool evict(FvResultFile *file)
{
    while (run(file, MEASURE, NULL)) {
        if (file->bytes <= file->limit)
            return true;
        for (size_t i = 0; i <= (file->bytes - file->limit) / FV_MIB; i++) {
            if (!run(file, DROP_RESULT, NULL) || !run(file, DROP_USE, NULL))
                return false;
            if (sqlite3_changes(file->writer) == 0)
                return true;
        }
    }
    return false;
}

void fv_result_file_write(FvResultFile *file, FvResult *const *results, int count)
{
    bool is_well = run_script(file, "BEGIN IMMEDIATE");
    for (int i = 0; i < count && is_well; i++)
        is_well =
            (results[i]->is_on_disk || run(file, WRITE, results[i])) && run(file, USE, results[i]);
    if (!is_well || !evict(file) || !run_script(file, "COMMIT"))
        sqlite3_exec(file->writer, "ROLLBACK", NULL, NULL, NULL);
    else
        for (int i = 0; i < count; i++)
            results[i]->is_on_disk = true;
}

FvResult *fv_result_file_read(FvResultFile *file, FvHex key, size_t largest)
{
    sqlite3_stmt *statement = file->prepared[READ];
    FvResult *result = NULL;
    pthread_mutex_lock(&file->lock);
    sqlite3_bind_text(statement, 1, key.text, -1, SQLITE_TRANSIENT);
    sqlite3_bind_int64(statement, 2, (int64_t)largest);
    int code = sqlite3_step(statement);
    if (check(file, code) && code == SQLITE_ROW) {
        const uint8_t *record = sqlite3_column_blob(statement, 0);
        result = fv_result_read(key, (FvBytes){record, sqlite3_column_bytes(statement, 0)});
    }
    sqlite3_reset(statement);
    pthread_mutex_unlock(&file->lock);
    return result;
}

static bool open_connection(FvResultFile *file, sqlite3 **connection)
{
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    return check(file, sqlite3_open_v2(file->path, connection, flags, NULL)) &&
           check(file, sqlite3_busy_timeout(*connection, 2000));
}

static bool connect_both(FvResultFile *file)
{
    /* SQLite would let everybody read it. Closing a file that it has open would drop its locks. */
    int created = open(file->path, O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (created >= 0)
        close(created);
    if (!open_connection(file, &file->writer) || !run_script(file, schema) ||
        !open_connection(file, &file->reader))
        return false;
    for (int i = 0; i < STATEMENT_COUNT; i++)
        if (!check(file, sqlite3_prepare_v2(i == READ ? file->reader : file->writer, statements[i],
                                            -1, &file->prepared[i], NULL)))
            return false;
    fv_result_file_write(file, NULL, 0); /* the limit may be lower than before */
    return !file->is_damaged;
}

/* Removes the file if it is damaged. */
static void disconnect(FvResultFile *file)
{
    static const char *const endings[] = {"-wal", "-shm", ""};
    for (int i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(file->prepared[i]);
    memset((void *)file->prepared, 0, sizeof file->prepared);
    sqlite3_close(file->reader);
    sqlite3_close(file->writer);
    file->reader = file->writer = NULL;
    for (int i = 0; file->is_damaged && i < FV_COUNT(endings); i++) {
        char path[PATH_MAX + 8];
        snprintf(path, sizeof path, "%s%s", file->path, endings[i]);
        unlink(path);
    }
    file->is_damaged = false;
}

FvResultFile *fv_result_file_open(const char *folder, size_t limit, FvError *error)
{
    FvResultFile *file = fv_make_folder(folder, error) ? malloc(sizeof *file) : NULL;
    if (file) {
        *file = (FvResultFile){.limit = limit, .lock = PTHREAD_MUTEX_INITIALIZER};
        snprintf(file->path, sizeof file->path, "%s/" FV_RESULTS_NAME, folder);
        for (int attempt = 0; attempt < 2; attempt++) {
            if (connect_both(file))
                return file;
            disconnect(file);
        }
    }
    free(file);
    fv_fail(error, FV_UNUSABLE, "Cannot use %s/" FV_RESULTS_NAME ".", folder);
    return NULL;
}

void fv_result_file_close(FvResultFile *file)
{
    if (file)
        disconnect(file);
    free(file);
}

size_t fv_result_file_bytes(const FvResultFile *file)
{
    return file->bytes;
}
