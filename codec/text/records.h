/* Turns the records of a text into floats, on all cores: one pass counts them, so that the second
 * knows where each piece's numbers go. It belongs to one thread at a time. */
#pragma once

#include "codec/text/cells.h"
#include "core/stream.h"

enum { FV_ALL_COLUMNS = -1, FV_MAX_PIECES = 1024 };

typedef struct {
    FvBytes text;  /* the whole file, for the numbers of lines */
    FvCursor body; /* the records */
    FvMarks marks;
    int width;        /* the most cells that a record may have */
    int column;       /* or FV_ALL_COLUMNS */
    int first_column; /* of all; those before it are labels */

    /* Set by fv_records_count. */
    int piece_count;
    struct {
        const uint8_t *start;
        size_t first_record;
    } pieces[FV_MAX_PIECES + 1];
} FvRecords;

size_t fv_records_count(FvRecords *records);

/* Fills `values`, record by record, or names the first line that is at fault. */
bool fv_records_parse(const FvRecords *records, float *values, const FvCancelToken *cancel,
                      FvError *error);

/* Fails, since this cell of `text` is not a number. Returns false. */
bool fv_refuse_cell(FvBytes text, FvBytes cell, FvError *error);
