/* The headers of Matrix Market and DIMACS. */
#include "codec/graph/edges.h"

#include <inttypes.h>
#include <string.h>

static bool declare(FvGraphLayout *layout, uint64_t vertices, uint64_t edges, FvError *error)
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
static bool is_banner(FvBytes line, FvRow *words)
{
    if (!fv_graph_comment(line, &line))
        return false;
    fv_split_row(words, fv_cursor(line, ' '));
    FvBytes first = words->cells[0];
    first.size = FV_MIN(first.size, strlen("matrixmarket")); /* a damaged banner is no comment */
    return fv_cell_is(first, "matrixmarket");
}

static bool read_banner(FvGraphLayout *layout, const FvRow *words, FvError *error)
{
    FvBytes values = fv_row_cell(words, 3), symmetry = fv_row_cell(words, 4);
    if (fv_cell_is_any(fv_row_cell(words, 2), "array "))
        return fv_fail(error, FV_UNUSABLE,
                       "This matrix is dense. Save it as a sparse one, in coordinate form.");
    if (!fv_cell_is_any(fv_row_cell(words, 2), "coordinate ") ||
        !fv_cell_is_any(values, "real double integer unsigned-integer pattern complex ") ||
        !fv_cell_is_any(symmetry, "general symmetric skew-symmetric hermitian "))
        return fv_fail(
            error, FV_UNUSABLE,
            "The banner should be like '%%%%MatrixMarket matrix coordinate real general'.");
    if (layout->options.weights != FV_WEIGHTS_UNUSED &&
        (fv_cell_is_any(values, "complex ") || fv_cell_is_any(symmetry, "skew-symmetric ")))
        return fv_fail(error, FV_UNUSABLE,
                       "A complex or skew-symmetric matrix gives an edge no one weight. Add "
                       "weighted=false to count each as 1.");
    layout->undirected = !fv_cell_is_any(symmetry, "general ");
    layout->has_values = !fv_cell_is_any(values, "pattern ");
    return true;
}

static bool read_matrix_size(FvGraphLayout *layout, const FvRow *row, FvError *error)
{
    uint64_t sizes[3];
    for (int i = 0; i < FV_COUNT(sizes); i++)
        if (!fv_parse_vertex_id(fv_row_cell(row, i), &sizes[i]))
            return fv_fail(error, FV_UNUSABLE,
                           "The numbers of rows, columns and entries should come here.");
    if (!declare(layout, FV_MAX(sizes[0], sizes[1]), sizes[2], error))
        return false;
    return sizes[0] == sizes[1] ||
           fv_fail(error, FV_UNUSABLE,
                   "A graph's matrix is square, not %" PRIu64 " by %" PRIu64 ".", sizes[0],
                   sizes[1]);
}

static bool read_problem(FvGraphLayout *layout, const FvRow *row, FvError *error)
{
    FvBytes problem = fv_row_cell(row, 1);
    uint64_t vertices, edges;
    layout->has_loose_count = fv_cell_is_any(problem, "edge edges col ");
    layout->undirected = layout->has_loose_count || fv_cell_is_any(problem, "tw ");
    if ((!layout->undirected && !fv_cell_is_any(problem, "sp max ")) ||
        !fv_parse_vertex_id(fv_row_cell(row, 2), &vertices) ||
        !fv_parse_vertex_id(fv_row_cell(row, 3), &edges))
        return fv_fail(error, FV_UNUSABLE,
                       "It should be 'p sp VERTICES ARCS' or 'p edge VERTICES EDGES'.");
    return declare(layout, vertices, edges, error);
}

static void describe_edges(FvGraphLayout *layout, const FvRow *row)
{
    bool is_tagged = layout->syntax == FV_DIMACS && fv_cell_is_any(row->cells[0], "a e ");
    layout->tag = is_tagged ? *row->cells[0].data : 0;
    int from = is_tagged;
    bool weighted = layout->syntax == FV_DIMACS ? layout->tag == 'a' || row->count > from + 2
                                                : layout->has_values;
    layout->columns = (FvColumns){from, from + 1, weighted ? from + 2 : -1, -1,
                                  FV_MAX(row->count, from + 2 + weighted)};
}

bool fv_is_dimacs_remark(FvBytes line)
{
    return fv_text_take(&line, "c") || fv_text_take(&line, "n ");
}

FvGraphSyntax fv_graph_syntax(FvBytes block)
{
    while (block.size) {
        FvBytes line = fv_next_line(&block);
        FvRow row;
        if (is_banner(line, &row))
            return FV_MATRIX_MARKET;
        fv_split_edge(&row, line, ' ');
        if (row.count && !fv_is_dimacs_remark(line))
            return fv_cell_is(row.cells[0], "p") && row.count > 3 ? FV_DIMACS : FV_EDGE_LIST;
    }
    return FV_EDGE_LIST;
}

bool fv_find_declared_layout(FvGraphLayout *layout, FvBytes block, FvError *error)
{
    bool is_dimacs = layout->syntax == FV_DIMACS;
    for (; block.size && !fv_failed(error); layout->header_lines++) {
        FvBytes line = fv_next_line(&block);
        FvRow row;
        if (!is_dimacs && is_banner(line, &row)) {
            read_banner(layout, &row, error);
            continue;
        }
        fv_split_edge(&row, line, ' ');
        if (row.count == 0 || (is_dimacs && fv_is_dimacs_remark(line)))
            continue;
        fv_split_alone(&row, line);
        if (row.count && layout->vertices) {
            describe_edges(layout, &row);
            return true;
        }
        if (row.count)
            (is_dimacs ? read_problem : read_matrix_size)(layout, &row, error);
    }
    fv_blame_line(error, layout->header_lines);
    return fv_failed(error);
}
