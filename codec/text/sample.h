/* The first records of a table, and which of their cells are numbers: what a reader finds the
 * delimiter, the titles and the header from. Any thread may call it. */
#pragma once

#include "codec/text/cells.h"

typedef struct {
    FvCursor start;
    int cells;
    uint64_t numbers, words; /* a bit for each of the first FV_ROW_CELLS columns that holds one */
} FvSampleRow;

typedef struct {
    FvSampleRow rows[1000];
    int count;
    int typical; /* the first of those with the commonest pattern of numbers; -1 if none has any */
} FvSample;

/* Sets the row's two masks. Returns how many of its bytes are numbers, with one more for each. */
size_t fv_classify_row(FvSampleRow *row);
void fv_find_typical_row(FvSample *sample);

/* Whether it is the header that pandas writes over an index and columns without names: ",0,1". */
bool fv_is_numbered_header(const FvSampleRow *row);
/* Whether it may be that header without the index: "0,1". */
bool fv_counts_columns(const FvSampleRow *row);
