#include "codec/graph/layout.h"

#include "codec/bytes.h"
#include "codec/graph/lines.h"
#include "codec/text/tokens.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_WORD_ROWS = 32 };

/* ---- Matrix Market and DIMACS ---- */

static bool declare(FvLayout *layout, uint64_t vertices, uint64_t edges, FvError *error)
{
    const FvGraphReadOptions *options = &layout->options;
    if (vertices > options->max_vertices)
        return fv_refuse_graph_size("vertices", options->max_vertices, error);
    if (edges > options->max_edges)
        return fv_refuse_graph_size("edges", options->max_edges, error);
    layout->vertices = vertices;
    layout->edges = edges;
    return vertices > 0 || fv_fail(error, FV_UNUSABLE, "The graph has no vertices.");
}

/* Some collections write the banner with a single %. */
static bool is_banner(FvBytes line, FvFields *words)
{
    int marks = 0;
    while (fv_text_take(&line, "%"))
        marks++;
    fv_split_fields(words, line, 0);
    return marks > 0 && fv_field_is(fv_field(words, 0), "matrixmarket ");
}

static bool read_banner(FvLayout *layout, const FvFields *words, FvError *error)
{
    FvBytes values = fv_field(words, 3), symmetry = fv_field(words, 4);
    if (fv_field_is(fv_field(words, 2), "array "))
        return fv_fail(error, FV_UNUSABLE,
                       "This matrix is dense. Save it as a sparse one, in coordinate form.");
    if (!fv_field_is(fv_field(words, 2), "coordinate ") ||
        !fv_field_is(values, "real double integer unsigned-integer pattern complex ") ||
        !fv_field_is(symmetry, "general symmetric skew-symmetric hermitian "))
        return fv_fail(
            error, FV_UNUSABLE,
            "The banner should be like '%%%%MatrixMarket matrix coordinate real general'.");
    if (layout->options.weights != FV_WEIGHTS_UNUSED &&
        (fv_field_is(values, "complex ") || fv_field_is(symmetry, "skew-symmetric ")))
        return fv_fail(error, FV_UNUSABLE,
                       "A complex or skew-symmetric matrix gives an edge no one weight. Add "
                       "weighted=false to count each as 1.");
    layout->syntax = FV_MATRIX_MARKET;
    layout->undirected = !fv_field_is(symmetry, "general ");
    layout->has_values = !fv_field_is(values, "pattern ");
    return true;
}

static bool read_matrix_size(FvLayout *layout, const FvFields *fields, FvError *error)
{
    uint64_t sizes[3];
    for (int i = 0; i < FV_COUNT(sizes); i++)
        if (!fv_field_whole(fv_field(fields, i), &sizes[i]))
            return fv_fail(error, FV_UNUSABLE,
                           "The numbers of rows, columns and entries should come here.");
    if (!declare(layout, FV_MAX(sizes[0], sizes[1]), sizes[2], error))
        return false;
    return sizes[0] == sizes[1] ||
           fv_fail(error, FV_UNUSABLE,
                   "A graph's matrix is square, not %" PRIu64 " by %" PRIu64 ".", sizes[0],
                   sizes[1]);
}

static bool read_problem(FvLayout *layout, const FvFields *fields, FvError *error)
{
    FvBytes problem = fv_field(fields, 1);
    uint64_t vertices, edges;
    layout->syntax = FV_DIMACS;
    layout->has_loose_count = fv_field_is(problem, "edge edges col ");
    layout->undirected = layout->has_loose_count || fv_field_is(problem, "tw ");
    if ((!layout->undirected && !fv_field_is(problem, "sp max ")) ||
        !fv_field_whole(fv_field(fields, 2), &vertices) ||
        !fv_field_whole(fv_field(fields, 3), &edges))
        return fv_fail(error, FV_UNUSABLE,
                       "It should be 'p sp VERTICES ARCS' or 'p edge VERTICES EDGES'.");
    return declare(layout, vertices, edges, error);
}

static void meet_declared_edge(FvLayout *layout, const FvFields *fields)
{
    bool is_tagged = layout->syntax == FV_DIMACS && fv_field_is(fields->items[0], "a e ");
    layout->tag = is_tagged ? *fields->items[0].data : 0;
    int from = is_tagged;
    bool weighted = layout->syntax == FV_DIMACS ? layout->tag == 'a' || fields->count > from + 2
                                                : layout->has_values;
    layout->columns = (FvColumns){from, from + 1, weighted ? from + 2 : -1,
                                  FV_MAX(fields->count, from + 2 + weighted)};
}

/* ---- Edge lists ---- */

/* Two such rows of one shape may be edges between names, which must not pass for titles. */
static bool take_word_row(FvLayout *layout, const FvFields *fields, size_t number)
{
    bool repeats = fields->count >= 2 && fields->count == layout->header.columns.count;
    if (repeats && !fv_failed(&layout->suspect.error)) {
        fv_refuse_vertex_id(fields->items[0], &layout->suspect.error);
        fv_blame_line(&layout->suspect.error, number);
        layout->suspect.count = fields->count;
        layout->suspect.separator = fields->separator;
    }
    layout->header = fv_read_header_row(fields);
    if (layout->header.names_ids)
        layout->suspect.error = (FvError){0};
    return ++layout->word_rows <= MAX_WORD_ROWS;
}

/* As numpy.savetxt and SNAP write them. A sentence such as "from A to B" must not pass. */
static void take_comment(FvLayout *layout, FvBytes line)
{
    FvFields words;
    fv_split_comment(&words, line, 0);
    FvHeaderRow row = fv_read_header_row(&words);
    if (row.names_ids && abs(row.columns.from - row.columns.to) == 1 &&
        !memchr(line.data, ':', line.size))
        layout->comment = row;
}

static bool has_number(const FvFields *fields, int index)
{
    double value;
    return fv_field_number(fv_field(fields, index), &value);
}

static bool fits_header(const FvLayout *layout, const FvFields *fields)
{
    const FvHeaderRow *row = &layout->header;
    bool is_title = row->has_doubtful_ids && /* such as "Distance table" */
                    (row->columns.count < fields->count || row->separator != fields->separator);
    /* The last cell may be empty, and so not counted. */
    int cells = fields->cells + (fields->separator != ' ');
    return !is_title && row->columns.count >= 2 && row->columns.count <= cells;
}

static bool is_edge(const FvLayout *layout, const FvFields *fields)
{
    return has_number(fields, 0) || has_number(fields, 1) ||
           (fits_header(layout, fields) && has_number(fields, layout->header.columns.from));
}

static void meet_listed_edge(FvLayout *layout, const FvFields *fields, FvBytes line, size_t number,
                             FvError *error)
{
    if (fields->count == layout->suspect.count && fields->separator == layout->suspect.separator)
        *error = layout->suspect.error;
    const FvHeaderRow *row = NULL;
    layout->has_header_row = fits_header(layout, fields);
    if (layout->has_header_row) {
        fv_allow_for_row_names(&layout->header.columns, fields, line);
        row = &layout->header;
        if (row->names_ids || fields->separator == '\t')
            layout->separator = fields->separator;
    } else if (layout->comment.columns.count == fields->count) {
        row = &layout->comment;
    }
    if (!fv_failed(error) && !fv_check_columns(row, fields->count, error))
        fv_blame_line(error, number);

    FvColumns columns = row ? row->columns : (FvColumns){0, 1, 2, 2};
    FvBytes weight = fv_field(fields, columns.weight);
    layout->has_dictionaries = FV_HAS_MARK(weight, 0, "{'") || FV_HAS_MARK(weight, 0, "{}");
    bool is_used = layout->options.weights != FV_WEIGHTS_UNUSED;
    bool must_be_weight = row ? row->names_weight || (is_used && fv_field_is_not_finite(weight))
                              : is_used && weight.size;
    if (!must_be_weight && !layout->has_dictionaries && !has_number(fields, columns.weight))
        columns.weight = -1;
    columns.count = FV_MAX(columns.count, fields->count);
    layout->columns = columns;
}

/* ---- All three ---- */

static bool refuse_lack_of_edges(const FvLayout *layout, FvError *error)
{
    if (fv_failed(&layout->suspect.error))
        *error = layout->suspect.error;
    bool is_foreign =
        layout->syntax == FV_EDGE_LIST && layout->word_rows && !layout->header.names_ids;
    return fv_fail(
        error, is_foreign ? FV_UNSUPPORTED : FV_UNUSABLE,
        "The file has no edges. Send lines of two ids and perhaps a weight, Matrix Market "
        "or DIMACS, as with curl --data-binary @FILE (-d drops the line ends).");
}

static bool check_not_markup(FvBytes first_line, FvError *error)
{
    static const char *const marks[] = {"<?xml",   "<graphml", "<gexf",     "graph [",
                                        "graph {", "digraph ", "*Vertices", "*vertices",
                                        "{",       "[[",       "[{"};
    for (int i = 0; i < FV_COUNT(marks); i++)
        if (fv_text_take(&first_line, marks[i]))
            return fv_fail(error, FV_UNSUPPORTED,
                           "GraphML, GEXF, GML, DOT, Pajek and JSON are not read. Export the edges "
                           "as CSV, or with networkx.write_edgelist.");
    return true;
}

static bool take_fields(FvLayout *layout, const FvFields *fields, FvBytes line, size_t number,
                        FvError *error)
{
    if (layout->vertices) {
        meet_declared_edge(layout, fields);
        return false;
    }
    if (layout->syntax == FV_MATRIX_MARKET)
        return read_matrix_size(layout, fields, error) || fv_blame_line(error, number);
    if (fields->separator == ' ' && fv_field_is(fields->items[0], "p ") && fields->count > 2)
        return read_problem(layout, fields, error) || fv_blame_line(error, number);
    if (!is_edge(layout, fields))
        return take_word_row(layout, fields, number) || refuse_lack_of_edges(layout, error);
    meet_listed_edge(layout, fields, line, number, error);
    return false;
}

/* Before the p line, only a c that stands alone tells a comment from a header row. */
static bool may_be_dimacs_comment(const FvLayout *layout, FvBytes line)
{
    if (layout->syntax == FV_DIMACS)
        return fv_is_dimacs_remark(line);
    return layout->syntax == FV_EDGE_LIST && fv_text_take(&line, "c") &&
           (!line.size || *line.data <= ' ');
}

/* Tabs make cells in and under a row of words, and are white space among numbers alone. */
static void split_line(const FvLayout *layout, FvFields *fields, FvBytes line)
{
    if (layout->syntax == FV_EDGE_LIST && layout->header.names_ids &&
        layout->header.separator != ' ') {
        fv_split_fields(fields, line, layout->header.separator);
        return;
    }
    fv_split_fields(fields, line, 0);
    if (layout->syntax == FV_EDGE_LIST && fv_find_separator(line) == '\t' &&
        (layout->word_rows || !has_number(fields, 0)))
        fv_split_fields(fields, line, '\t');
}

bool fv_layout_take(FvLayout *layout, FvBytes line, size_t number, FvError *error)
{
    FvFields fields;
    if (number == 1 && !check_not_markup(line, error))
        return false;
    if (layout->syntax == FV_EDGE_LIST && is_banner(line, &fields))
        return read_banner(layout, &fields, error) || fv_blame_line(error, number);
    split_line(layout, &fields, line);
    if (fields.count)
        return may_be_dimacs_comment(layout, line) ||
               take_fields(layout, &fields, line, number, error);
    take_comment(layout, line);
    return fv_check_comment(&layout->header, line, error) || fv_blame_line(error, number);
}

bool fv_layout_check_count(const FvLayout *layout, size_t edges, FvError *error)
{
    if (!layout->vertices)
        return edges > 0 || refuse_lack_of_edges(layout, error);
    if (edges == layout->edges ||
        (layout->has_loose_count && (edges > layout->edges || 2 * edges == layout->edges)))
        return true;
    return fv_fail(error, FV_UNUSABLE,
                   "The header promises %" PRIu64 " edges, and the file has %zu. %s", layout->edges,
                   edges, edges < layout->edges ? "It may be cut short." : "Correct the header.");
}
