/* Numbers in cells, as people and spreadsheets write them. Any thread may call it. */
#pragma once

#include "codec/text/cells.h"
#include "core/error.h"

typedef struct {
    char decimal; /* '.' or ',' */
    bool grouped; /* the other of the two may separate thousands */
} FvMarks;

/* Also takes infinities, and the usual words for a missing value, which give NaN. */
bool fv_cell_number(FvBytes cell, FvMarks marks, double *value);
/* Whether it is a number with either decimal mark. */
bool fv_is_number(FvBytes cell);

/* Finds the marks of a column from the first records, unless `decimal` gives one. Returns the cell
 * that leaves them in doubt, such as 1,250, or else an empty one. */
FvBytes fv_find_marks(FvMarks *marks, FvCursor records, int column, char decimal);
/* For such a cell, or a number that does not fit the marks that were found. Returns false. */
bool fv_refuse_marks(FvBytes cell, FvError *error);
