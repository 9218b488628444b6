#include "server/store/database.h"

#include "server/store/blobs.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>

enum { FORMAT_VERSION = 1 };

static const char schema[] =
    "BEGIN;"
    "CREATE TABLE items (kind INTEGER NOT NULL, owner TEXT NOT NULL, id TEXT NOT NULL,"
    "  state INTEGER NOT NULL, about TEXT NOT NULL, blob TEXT NOT NULL, size INTEGER NOT NULL,"
    "  expires INTEGER NOT NULL, crashes INTEGER NOT NULL, turn INTEGER NOT NULL,"
    "  PRIMARY KEY (kind, owner, id));"
    "CREATE INDEX by_blob ON items (blob);"
    "CREATE INDEX by_expiry ON items (expires);"
    "CREATE INDEX queue ON items (crashes DESC, turn) WHERE state = 0;"
    "CREATE INDEX queue_by_owner ON items (owner, turn) WHERE state = 0;"
    "PRAGMA user_version = 1;"
    "COMMIT";

static bool fail(sqlite3 *database, FvError *error)
{
    int cause = errno, code = sqlite3_errcode(database); /* SQLite calls a quota an I/O error */
    bool is_systems = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    if (code == SQLITE_FULL ||
        (is_systems && (fv_is_disk_full(cause) || fv_is_disk_full(sqlite3_system_errno(database)))))
        return fv_fail_disk(error, "write to its database", ENOSPC);
    return fv_fail(error, code == SQLITE_NOMEM ? FV_OUT_OF_MEMORY : FV_INTERNAL,
                   "The store's database, " FV_DATABASE_NAME " in state-dir, failed: %s.%s",
                   sqlite3_errmsg(database),
                   code == SQLITE_NOTADB || code == SQLITE_CORRUPT
                       ? " Restore the folder from a copy, or empty it to begin anew."
                       : "");
}

int fv_sql_each(sqlite3 *database, FvSql sql, FvRowReader *read, void *context, FvError *error)
{
    sqlite3_stmt *statement;
    int result = sqlite3_prepare_v2(database, sql.text, -1, &statement, NULL), rows = 0;
    for (int i = 0; result == SQLITE_OK && i < sqlite3_bind_parameter_count(statement); i++)
        result = sql.values[i].text
                     ? sqlite3_bind_text(statement, i + 1, sql.values[i].text, -1, SQLITE_STATIC)
                     : sqlite3_bind_int64(statement, i + 1, sql.values[i].number);
    if (result == SQLITE_OK)
        for (; (result = sqlite3_step(statement)) == SQLITE_ROW; rows++)
            if (read)
                read(statement, context);
    if (result != SQLITE_DONE)
        fail(database, error);
    sqlite3_finalize(statement);
    return result == SQLITE_DONE ? rows : -1;
}

bool fv_sql_run(sqlite3 *database, FvSql sql, FvError *error)
{
    return fv_sql_each(database, sql, NULL, NULL, error) >= 0;
}

static void read_number(sqlite3_stmt *row, void *number)
{
    *(int64_t *)number = sqlite3_column_int64(row, 0);
}

int64_t fv_sql_number(sqlite3 *database, FvSql sql, FvError *error)
{
    int64_t number = 0;
    fv_sql_each(database, sql, read_number, &number, error);
    return number;
}

static bool run_script(sqlite3 *database, const char *script, FvError *error)
{
    return sqlite3_exec(database, script, NULL, NULL, NULL) == SQLITE_OK || fail(database, error);
}

static bool prepare(sqlite3 *database, const char *path, bool writes, FvError *error)
{
    sqlite3_busy_timeout(database, 5000);
    int version = (int)fv_sql_number(database, (FvSql){.text = "PRAGMA user_version"}, error);
    if (version > FORMAT_VERSION)
        fv_fail(error, FV_UNSUPPORTED,
                "%s has format %d, from a newer Fovea, and this one reads up to %d. Upgrade, or "
                "choose another state-dir.",
                path, version, FORMAT_VERSION);
    if (fv_failed(error) || !writes)
        return !fv_failed(error);
    return run_script(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", error) &&
           (version > 0 || run_script(database, schema, error));
}

sqlite3 *fv_database_open(const char *folder, bool writes, FvError *error)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" FV_DATABASE_NAME, folder);
    int flags = writes ? SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE : SQLITE_OPEN_READONLY;
    sqlite3 *database;
    if (sqlite3_open_v2(path, &database, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        fail(database, error);
    else if (prepare(database, path, writes, error))
        return database;
    sqlite3_close(database);
    return NULL;
}
