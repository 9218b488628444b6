/* What the first lines of a graph's file say about the rest. */
#pragma once

#include "codec/graph/columns.h"
#include "codec/graph/reader.h"
#include "codec/text/numerals.h"

typedef enum { FV_EDGE_LIST, FV_MATRIX_MARKET, FV_DIMACS } FvGraphSyntax;

/* Among names, a header looks like an edge. Whether its names come again shows which it is. */
typedef struct {
    size_t line; /* 0 where there is no doubt */
    uint64_t hashes[2];
    bool sounds_like_header;
} FvDoubtfulRow;

/* Zeroed but for `options` and `seed`, it is ready for the first block of text. */
typedef struct {
    FvGraphReadOptions options;
    uint64_t seed; /* for the hashes of names */

    FvGraphSyntax syntax;
    size_t header_lines; /* all that come before the first edge */
    uint8_t tag;         /* the letter before each edge, or 0 */
    char delimiter;
    FvColumns columns;
    FvMarks marks;
    bool has_header, has_dictionaries, has_names, undirected;
    FvDoubtfulRow doubtful;
    bool is_foreign; /* text without a sign of edges */

    uint64_t vertices, edges; /* as declared; 0 in an edge list */
    bool has_values;          /* in a matrix */
    bool has_loose_count;     /* of edges: .col files disagree on whether each counts twice */
} FvGraphLayout;

/* True once the layout is complete, or `error` is set. Otherwise it wants the next block. */
bool fv_find_layout(FvGraphLayout *layout, FvBytes block, FvError *error);

/* After the whole file is read. `mentions` counts the names of the doubtful row among the edges. */
bool fv_check_layout(const FvGraphLayout *layout, size_t edges, size_t mentions, FvError *error);

/* Matrix Market and DIMACS, which declare their sizes. */
FvGraphSyntax fv_graph_syntax(FvBytes block);
bool fv_find_declared_layout(FvGraphLayout *layout, FvBytes block, FvError *error);
/* A comment, or a line about a vertex. */
bool fv_is_dimacs_remark(FvBytes line);
