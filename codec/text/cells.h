/* The cells of delimited text, and the numbers in them. Any thread may call it. */
#pragma once

#include "codec/text/tokens.h"
#include "core/base.h"

typedef struct {
    const uint8_t *at, *end;
    char delimiter; /* a space stands for any run of blanks */
    bool is_list;   /* each cell is a record, and line ends are blanks */
} FvCursor;

/* Takes one cell, without its quotes and the blanks around it. False if it ends its record. */
bool fv_take_cell(FvCursor *cursor, FvBytes *cell);

typedef struct {
    FvCursor start;
    int cells;  /* up to the last that is not empty; 0 for a blank line or a comment */
    FvBytes at; /* the cell that was asked for; empty if there is none */
} FvRecord;

FvRecord fv_take_record(FvCursor *cursor, int column);

typedef struct {
    char decimal; /* '.' or ',' */
    bool grouped; /* the other of the two may part thousands */
} FvMarks;

/* Also takes infinities, and the usual words for a missing value, which give NaN. */
bool fv_cell_number(FvBytes cell, FvMarks marks, float *value);
/* Whether it is a number with either decimal mark. */
bool fv_is_number(FvBytes cell);

/* Without regard to ASCII case. */
bool fv_cell_is(FvBytes cell, const char *word);

/* The line on which `at` lies, from 1. */
size_t fv_line_of(FvBytes text, const uint8_t *at);
