/* One line of a graph file, taken apart however it was written. Any thread may call it. */
#pragma once

#include "codec/text/tokens.h"
#include "core/error.h"

enum { FV_MAX_FIELDS = 64 };

typedef struct {
    FvBytes items[FV_MAX_FIELDS]; /* without their quotes and the space around them */
    int count;                    /* up to the last that is not empty */
    int cells;                    /* the empty ones at the end too */
    char separator;               /* ' ' for runs of white space */
} FvFields;

/* Takes the first line from the text, and gives it without its end. */
FvBytes fv_take_graph_line(FvBytes *text, uint8_t newline);

/* The mark between the line's fields, or ' '. */
char fv_find_separator(FvBytes line);

/* A line that begins with #, % or // has no fields. `separator` is the mark that a header row has
 * set, or 0. A line without it is split at its own, with tabs as white space. */
void fv_split_fields(FvFields *fields, FvBytes line, char separator);
/* The fields of such a line, after its marks. */
void fv_split_comment(FvFields *fields, FvBytes line, char separator);

/* The field of that index, which is empty where the line has none. */
FvBytes fv_field(const FvFields *fields, int index);
/* Whether it is one of these words, in any case. They are in lower case, each ending in a space. */
bool fv_field_is(FvBytes field, const char *words);

/* NaN, an infinity, or a word for a missing value. */
bool fv_field_is_not_finite(FvBytes field);
/* Also with a decimal comma, or Fortran's D for an exponent. */
bool fv_field_number(FvBytes field, double *value);
/* A whole number from 0, also as 7.0 or 7e0. One past 2^53 is given as UINT64_MAX. */
bool fv_field_whole(FvBytes field, uint64_t *value);
