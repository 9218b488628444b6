/* A connection to the store's SQLite database. It belongs to one thread at a time. */
#pragma once

#include "core/error.h"

#include <sqlite3.h>

#define FV_DATABASE_NAME "store.db"

/* A text, or where that is NULL a number. */
typedef struct {
    const char *text;
    int64_t number;
} FvSqlValue;

typedef struct {
    const char *text;
    FvSqlValue values[10]; /* for ?1, ?2... */
} FvSql;

#define FV_SQL_TEXT(value) ((FvSqlValue){.text = (value)})
#define FV_SQL_NUMBER(value) ((FvSqlValue){.number = (int64_t)(value)})

typedef void FvRowReader(sqlite3_stmt *row, void *context);

/* Refuses a database of a newer format. A writer makes the tables. Close it with sqlite3_close. */
sqlite3 *fv_database_open(const char *folder, bool writes, FvError *error);

/* The number of rows, each of which goes to `read` unless that is NULL; -1 after a failure. */
int fv_sql_each(sqlite3 *database, FvSql sql, FvRowReader *read, void *context, FvError *error);
bool fv_sql_run(sqlite3 *database, FvSql sql, FvError *error);
/* For a query of one number. 0 if it is NULL, and after a failure. */
int64_t fv_sql_number(sqlite3 *database, FvSql sql, FvError *error);
