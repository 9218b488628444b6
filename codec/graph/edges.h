/* The edges in a chunk of a graph file's lines. Threads may read different chunks at once. */
#pragma once

#include "codec/graph/layout.h"
#include "codec/graph/names.h"
#include "graph/hyperloglog.h"

typedef struct {
    size_t edges;      /* one that its own line calls undirected counts twice */
    size_t undirected; /* those */
    size_t name_bytes, longest_name, mentions;
    uint64_t lowest_id, highest_id;
    FvHyperLogLog sketch; /* only while counting an edge list */
} FvEdgeCounts;

typedef struct {
    FvBytes text;
    /* Where the edges go, from index 0. With `from` NULL they are only counted. */
    void *from, *to;
    double *weights; /* may be NULL too */
    bool wide;
    FvVertexNames *names; /* where it is set, chunks are read one at a time */

    FvEdgeCounts counts;
    size_t lines;                           /* after an error, the last is the one at fault */
    const uint8_t *valid_start, *valid_end; /* of text that is known to be UTF-8 */
    FvError error;
} FvEdgeChunk;

void fv_read_edges(const FvGraphLayout *layout, FvEdgeChunk *chunk);

/* Refuses a comment that may as well be an edge, such as "#2 Road,1,2" or "#python #java". */
bool fv_check_comment(const FvGraphLayout *layout, FvBytes line, FvError *error);

/* Puts the line's number before the reason that `error` has, if any. Returns false. */
bool fv_blame_line(FvError *error, size_t number);
