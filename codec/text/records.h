/* Turns the records of a text into floats, on all cores: one pass counts them, so that the second
 * knows where each chunk's numbers go. It belongs to one thread at a time. */
#pragma once

#include "codec/rounding.h"
#include "codec/text/numerals.h"
#include "core/stream.h"

enum { FV_MAX_CHUNKS = 1024 };

typedef struct {
    FvBytes text;  /* the whole file, for the numbers of lines */
    FvCursor body; /* the records */
    FvMarks marks;
    int width;              /* the most cells that a record may have */
    int column;             /* or FV_ALL_COLUMNS */
    int first_column;       /* of all; those before it are labels */
    bool has_numbered_rows; /* they begin with a number or a date, and a note under them does not */
    bool has_labels;        /* they begin with a word */
    const uint8_t *first_filled; /* rows of empty cells before this are samples, and no gaps */

    /* Set by fv_records_count. */
    int chunk_count;
    struct {
        const uint8_t *start;
        size_t first_record;
    } chunks[FV_MAX_CHUNKS + 1];
} FvRecords;

size_t fv_records_count(FvRecords *records);

/* Fills `values`, record by record, or names the first line that is at fault. */
bool fv_records_parse(const FvRecords *records, float *values, FvRounding *rounding,
                      const FvCancelToken *cancel, FvError *error);

/* One cell's number, which `rounding` takes in. False if it is none, or too large for a float. */
bool fv_parse_sample(FvBytes cell, FvMarks marks, float *value, FvRounding *rounding);

/* Refuses a comment that may as well be a row whose label begins with #, such as "#2 Road,5".
 * `error` may be NULL. */
bool fv_check_skipped(const FvRecords *records, FvCursor line, int column, FvError *error);

/* The index that a `column` of only digits stands for, or -1. */
int fv_column_number(const char *column);

/* Fails, since this cell of `text` is not a number. Returns false. */
bool fv_refuse_cell(FvBytes text, FvBytes cell, FvError *error);
