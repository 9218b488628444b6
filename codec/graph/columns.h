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
