/* The lines and cells of delimited text, for signals and graphs alike. Any thread may call it. */
#pragma once

#include "codec/text/tokens.h"

enum { FV_ALL_COLUMNS = -1, FV_ROW_CELLS = 64 };

typedef struct {
    const uint8_t *at, *end;
    char delimiter; /* a space stands for any run of blanks */
    bool is_list;   /* each cell is a record, and line ends are blanks */
} FvCursor;

static inline FvCursor fv_cursor(FvBytes text, char delimiter)
{
    return (FvCursor){text.data, text.size ? text.data + text.size : text.data, delimiter, false};
}

/* Takes one cell, without its quotes and the blanks around it. False if it ends its record. */
bool fv_take_cell(FvCursor *cursor, FvBytes *cell);

/* A line, or several where a quoted cell spans them. */
typedef struct {
    FvCursor start;
    int cells;  /* up to the last that is not empty; 0 for a blank line or a comment */
    int width;  /* with the empty ones at the end; 0 for a comment */
    FvBytes at; /* the cell that was asked for; empty if there is none */
} FvRecord;

FvRecord fv_take_record(FvCursor *cursor, int column);

/* The first cells of a record. */
typedef struct {
    FvBytes cells[FV_ROW_CELLS];
    int count, width; /* without and with the empty ones at the end */
} FvRow;

void fv_split_row(FvRow *row, FvCursor cursor);
/* Empty where the row has no such cell. */
FvBytes fv_row_cell(const FvRow *row, int index);

/* Takes a line that ends in LF, CRLF or CR, and gives it without that. */
FvBytes fv_next_line(FvBytes *text);
/* The line on which `at` lies, from 1. */
size_t fv_line_of(FvBytes text, const uint8_t *at);

/* Both ignore ASCII case. Each of the `words` is followed by a space. */
bool fv_cell_is(FvBytes cell, const char *word);
bool fv_cell_is_any(FvBytes cell, const char *words);

/* Whether the text begins with #N/A, #DIV/0! or the like, which is no comment. */
bool fv_is_spreadsheet_error(FvBytes text);
/* Whether this first cell labels a row of sums or means, which would pass for data. */
bool fv_labels_totals(FvBytes cell);
