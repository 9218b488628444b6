/* The edges in a stretch of a graph file's lines. Threads may read different stretches at once. */
#pragma once

#include "codec/graph/layout.h"
#include "graph/hyperloglog.h"

typedef struct {
    FvBytes text;
    /* Where the edges go, from index 0. With `from` NULL they are only counted. */
    void *from, *to;
    double *weights; /* may be NULL too */
    bool wide;

    /* What is found. After an error, `lines` ends with the one at fault. */
    size_t edges, lines;
    uint64_t lowest_id, highest_id;
    FvHyperLogLog sketch; /* only while counting an edge list */
    FvError error;
} FvStretch;

void fv_read_stretch(const FvLayout *layout, FvStretch *stretch);

/* A comment, or a line about a vertex. */
bool fv_is_dimacs_remark(FvBytes line);

/* Refuses a comment that may as well be an edge whose first cell is a label, such as "#2 Road". */
bool fv_check_comment(const FvHeaderRow *header, FvBytes line, FvError *error);

/* Both return false. The second puts the line's number before the reason that `error` has. */
bool fv_refuse_vertex_id(FvBytes field, FvError *error);
bool fv_blame_line(FvError *error, size_t number);
