/* Finds where the table in a CSV file begins, below its titles and header. Any thread may call it.
 */
#pragma once

#include "codec/codec.h"
#include "codec/text/records.h"
#include "codec/text/sample.h"

enum { FV_MOST_TITLES = 64 }; /* lines above the table that are searched for a name */

typedef struct {
    FvRecords *records;
    FvCursor titles[FV_MOST_TITLES]; /* a ring, which ends with the line above the table */
    int title_count;
    const FvCursor *header; /* or NULL */
    uint64_t numbers;       /* the columns that hold any, but for an index */
    int typical_cells;
    const char *warning;
    bool is_in_doubt; /* whether the first row is a header */
} FvCsvTable;

static inline FvBytes fv_cell_at(FvCursor line, int column)
{
    return fv_take_record(&line, column).at;
}

static inline int fv_cell_count(FvCursor line)
{
    return fv_take_record(&line, FV_ALL_COLUMNS).cells;
}

bool fv_begins_with_digit(FvBytes cell);
bool fv_is_date_or_time(FvBytes cell);

/* Fills in a table that has only its `records`, and sets their body and width. */
void fv_find_table(FvCsvTable *table, const FvSample *sample, FvYesNo has_header);
