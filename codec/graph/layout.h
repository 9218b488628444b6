/* What the lines before a graph's first edge say about the rest. */
#pragma once

#include "codec/graph/columns.h"
#include "codec/graph/reader.h"

typedef enum { FV_EDGE_LIST, FV_MATRIX_MARKET, FV_DIMACS } FvGraphSyntax;

/* Zeroed but for `options`, it is ready for the first line. */
typedef struct {
    FvGraphReadOptions options;
    FvGraphSyntax syntax;
    uint8_t newline;
    uint8_t tag;    /* the letter before each edge, or 0 */
    char separator; /* of the cells under a header row, or 0 */
    FvColumns columns;
    bool has_header_row, has_dictionaries, undirected;
    uint64_t vertices, edges; /* as declared; 0 in an edge list */
    bool has_loose_count;     /* of edges: .col files disagree on whether each counts twice */

    /* While the first edge is sought. */
    bool has_values;     /* in the matrix */
    int word_rows;       /* titles and headers */
    FvHeaderRow header;  /* the last of those */
    FvHeaderRow comment; /* the last that lists the names of columns */
    struct {
        FvError error; /* to give if rows like this one turn out to be the edges */
        int count;
        char separator;
    } suspect;
} FvLayout;

/* True if the line comes before the edges. False, with the layout complete or `error` set, if not.
 */
bool fv_layout_take(FvLayout *layout, FvBytes line, size_t number, FvError *error);

/* Refuses a file that has not as many edges as it should. */
bool fv_layout_check_count(const FvLayout *layout, size_t edges, FvError *error);
