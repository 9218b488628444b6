/* Which columns of an edge list hold the edges, by their names. Any thread may call it. */
#pragma once

#include "codec/graph/fields.h"

/* Indexes of fields. */
typedef struct {
    int from, to;
    int weight; /* or -1 */
    int count;  /* the most that a line has */
} FvColumns;

typedef struct {
    FvColumns columns; /* by their places, where the names do not tell */
    bool names_ids, names_weight;
    bool has_doubtful_ids; /* the places for ids are named as something else */
    char separator;
} FvHeaderRow;

FvHeaderRow fv_read_header_row(const FvFields *names);

/* R's write.table begins each row with its number in quotes, and gives that column no name. Moves
 * the columns along if the first edge's line is such a row. */
void fv_allow_for_row_names(FvColumns *named, const FvFields *fields, FvBytes line);

/* Whether a first edge of `count` fields can be read without a guess. `row` may be NULL. */
bool fv_check_columns(const FvHeaderRow *row, int count, FvError *error);

/* Whether rows without names are a matrix so small that they would pass for edges. */
bool fv_is_adjacency_matrix(FvBytes text, uint8_t newline);
