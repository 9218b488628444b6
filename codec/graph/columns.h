/* The cells of a graph file's line, and which of them hold the edge. Any thread may call it. */
#pragma once

#include "codec/text/sample.h"
#include "core/error.h"

/* The text after the #, % or // that begins a comment. False if the line is none. */
bool fv_graph_comment(FvBytes line, FvBytes *text);

/* A comment has no cells, and NetworkX's dictionary at the end of a line is one. */
void fv_split_edge(FvRow *row, FvBytes line, char delimiter);
bool fv_is_dictionary(FvBytes cell);

/* Samples the first lines, split by the delimiter that suits them best, which it returns. */
char fv_sample_edges(FvSample *sample, FvBytes text);
/* For a line that need not have the file's delimiter. */
void fv_split_alone(FvRow *row, FvBytes line);

typedef struct {
    int from, to;
    int weight, type; /* or -1 */
    int count;        /* the most cells that a line has */
} FvColumns;

typedef struct {
    FvColumns columns; /* by position, where the names do not tell */
    bool names_ids, names_weight;
    bool has_doubtful_ids; /* the columns that would be the ids are named as something else */
} FvHeaderRow;

FvHeaderRow fv_read_header_row(const FvRow *names);
/* Whether two vertices' names are words that usually head a column, such as "person". */
bool fv_sounds_like_header(const FvRow *row);

/* R's write.table begins each row with its number in quotes, and gives that column no name. Moves
 * the columns along if the first edge's line is such a row. */
void fv_allow_for_row_names(FvColumns *named, const FvRow *edge, FvBytes line);

/* Whether a first edge of `count` cells can be read without a guess. `header` may be NULL. */
bool fv_check_columns(const FvHeaderRow *header, int count, FvError *error);

/* Whether rows without names are a matrix so small that they would pass for edges. */
bool fv_is_adjacency_matrix(const FvSample *sample, int first_row);
