/* The layout of an edge list: its titles, header, columns and kind of ids. */
#include "codec/graph/layout.h"

#include "codec/bytes.h"
#include "codec/format.h"
#include "codec/graph/edges.h"
#include "codec/text/encoding.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MAX_TITLES = 32, MANY_EDGES = 8 };
#define NEAR_BYTES (16 * FV_KIB) /* between a header in a comment and the first edge */

typedef struct {
    FvGraphLayout *layout;
    FvBytes block;
    size_t lines_before; /* the block */
    FvSample sample;
    int first;          /* the sample's row that is the first edge */
    FvRow edge;         /* its cells */
    FvHeaderRow header; /* of the row above it, or of a comment */
} List;

static FvBytes line_at(const List *list, int row)
{
    FvCursor start = list->sample.rows[row].start;
    return (FvBytes){start.at, (size_t)(start.end - start.at)};
}

static size_t line_number(const List *list, const uint8_t *at)
{
    return list->lines_before + fv_line_of(list->block, at);
}

/* -1 unless a row names the ids' columns, and no row up to it is like the edges after it. */
static int find_named_header(List *list)
{
    const FvSampleRow *rows = list->sample.rows;
    for (int i = 0; i < FV_MIN(list->sample.count, MAX_TITLES); i++) {
        const FvSampleRow *next = &rows[FV_MIN(i + 1, list->sample.count - 1)];
        FvRow names;
        fv_split_edge(&names, line_at(list, i), list->layout->delimiter);
        bool may_be_title = names.count == 1 || list->layout->delimiter == ' ';
        if (names.count == 1)
            fv_split_alone(&names, line_at(list, i));
        list->header = fv_read_header_row(&names);
        if (!list->header.names_ids || (may_be_title && names.count > next->cells))
            continue;
        for (int j = 0; j <= i; j++)
            if (rows[j].numbers == next->numbers &&
                (next->numbers || (j < i && rows[j].cells == next->cells)))
                return -1;
        return i;
    }
    return -1;
}

/* pandas's "0,1" is told from an edge where all other ids are names, or are spelled as 4.0. */
static bool is_counting_header(const FvSample *sample, int first)
{
    if (sample->rows[first].start.delimiter == ' ' || !fv_counts_columns(&sample->rows[first]))
        return false;
    for (int i = first + 1; i < sample->count; i++) {
        FvRow row;
        fv_split_row(&row, sample->rows[i].start);
        for (int column = 0; column < 2; column++) {
            FvBytes id = fv_row_cell(&row, column);
            if (fv_text_take_count(&id, &(int64_t){0}) && !id.size)
                return false;
        }
    }
    return true;
}

/* Titles and headers have no numbers where edges do. Two rows of words in the edges' shape are not
 * dropped as such. */
static int find_first_edge(const FvSample *sample)
{
    const FvSampleRow *rows = sample->rows;
    int first = 0;
    while (first < sample->count &&
           (sample->typical < 0 ? rows[first].cells < 2
                                : !(rows[first].numbers & (rows[sample->typical].numbers | 3))))
        first++;
    if (first + 1 < sample->count &&
        (fv_is_numbered_header(&rows[first]) || is_counting_header(sample, first)))
        return first + 1;
    int alike = 0;
    while (first < sample->count && alike < first &&
           rows[first - alike - 1].cells == rows[first].cells)
        alike++;
    return alike > 1 ? first - alike : first;
}

/* Under the header, a row of units has no numbers, and nothing like an id. */
static bool gives_units(const List *list, int index)
{
    const FvSampleRow *row = &list->sample.rows[index];
    if (index + 1 >= list->sample.count || row->numbers || !row[1].numbers)
        return false;
    FvRow cells;
    fv_split_row(&cells, row->start);
    FvBytes from = fv_row_cell(&cells, list->header.columns.from);
    FvBytes to = fv_row_cell(&cells, list->header.columns.to);
    return (!from.size || fv_cell_is(from, "-")) && (!to.size || fv_cell_is(to, "-"));
}

static void find_rows(List *list)
{
    FvGraphLayout *layout = list->layout;
    const FvSample *sample = &list->sample;
    FvYesNo said = layout->options.has_header;
    list->first = said == FV_NO ? 0 : find_named_header(list) + 1;
    layout->has_header = list->first > 0;
    if (layout->has_header) {
        list->first += gives_units(list, list->first);
    } else {
        list->header = (FvHeaderRow){0};
        list->first = said == FV_NO ? 0 : find_first_edge(sample);
        if (said == FV_YES && (!list->first || sample->rows[list->first - 1].cells < 2))
            list->first++;
    }
    if (list->first >= sample->count)
        return;
    fv_split_edge(&list->edge, line_at(list, list->first), layout->delimiter);
    if (layout->has_header || !list->first)
        return;
    FvRow names;
    fv_split_edge(&names, line_at(list, list->first - 1), layout->delimiter);
    FvHeaderRow row = fv_read_header_row(&names);
    bool is_title = row.has_doubtful_ids && names.count < list->edge.count; /* "Distance table" */
    layout->has_header = !is_title && names.count >= 2 &&
                         names.count <= list->edge.width + (layout->delimiter != ' ');
    list->header = layout->has_header ? row : list->header;
}

/* Only a format's own declaration counts: SNAP's, or KONECT's. */
static bool read_declaration(FvGraphLayout *layout, FvBytes comment, bool is_konect, FvError *error)
{
    FvRow words;
    fv_split_row(&words, fv_cursor(comment, ' '));
    is_konect &= fv_cell_is_any(fv_row_cell(&words, 1),
                                "unweighted positive posweighted multiposweighted signed "
                                "multisigned weighted multiweighted dynamic ");
    bool is_snap = fv_text_take(&comment, "Undirected graph") &&
                   (fv_text_take(&comment, ":") || fv_text_take(&comment, "(") || !comment.size);
    layout->undirected |= is_snap || (is_konect && fv_cell_is(words.cells[0], "sym"));
    return !is_konect || !fv_cell_is(words.cells[0], "bip") ||
           fv_fail(error, FV_UNUSABLE,
                   "KONECT numbers each side of a bipartite graph from 1, so one id is two "
                   "vertices. Give the second column ids of its own, and change bip to sym.");
}

/* numpy.savetxt and SNAP put the header in a comment. A sentence such as "from A to B" is none. */
static bool read_comments(List *list, FvBytes text, FvError *error)
{
    while (text.size) {
        FvBytes line = fv_next_line(&text), comment;
        if (!fv_graph_comment(line, &comment))
            continue;
        if (!read_declaration(list->layout, comment, *line.data == '%', error))
            return fv_blame_line(error, line_number(list, line.data));
        if (list->layout->has_header || text.size > NEAR_BYTES || !comment.size ||
            memchr(line.data, ':', line.size))
            continue;
        FvRow names;
        fv_split_alone(&names, comment);
        FvHeaderRow row = fv_read_header_row(&names);
        if (row.names_ids && abs(row.columns.from - row.columns.to) == 1 &&
            names.count == list->edge.count)
            list->header = row;
    }
    return true;
}

/* How many more of a column's cells are names than numbers. "Nan" is a name. */
static int excess_of_names(const List *list, int column)
{
    int balance = 0;
    for (int i = list->first; i < list->sample.count; i++) {
        FvRow row;
        fv_split_row(&row, list->sample.rows[i].start);
        FvBytes cell = fv_row_cell(&row, column);
        if (cell.size)
            balance += isalpha(*cell.data) || *cell.data == '#' || !fv_is_number(cell) ? 1 : -1;
    }
    return balance;
}

static bool choose_columns(List *list, FvError *error)
{
    FvGraphLayout *layout = list->layout;
    const FvRow *edge = &list->edge;
    FvHeaderRow *header = list->header.columns.count ? &list->header : NULL;
    if (layout->has_header)
        fv_allow_for_row_names(&list->header.columns, edge, line_at(list, list->first));
    if (!fv_check_columns(header, edge->count, error))
        return false;
    FvColumns columns = header ? header->columns : (FvColumns){0, 1, 2, -1, 2};

    /* One column of names beside numbers may be labels, unless the header says that it is ids. */
    int named = (excess_of_names(list, columns.from) > 0) + (excess_of_names(list, columns.to) > 0);
    layout->has_names = layout->options.has_names ? layout->options.has_names == FV_YES
                                                  : named + list->header.names_ids >= 2;
    FvBytes weight = fv_row_cell(edge, columns.weight);
    layout->has_dictionaries = fv_is_dictionary(weight);
    bool is_weight = layout->has_dictionaries || fv_is_number(weight);
    if (layout->has_names && !list->header.names_ids && weight.size && !is_weight)
        return fv_fail(error, FV_UNUSABLE,
                       "'%.*s' follows two names, and is no weight. Put names with spaces in "
                       "quotes, or name the columns source and target in a header row.",
                       FV_QUOTED(weight));
    bool is_used = layout->options.weights != FV_WEIGHTS_UNUSED;
    /* A first weight that is missing or damaged is an error, and not the end of all weights. */
    is_weight |= header && is_used && excess_of_names(list, columns.weight) < 0;
    if (!is_weight && !(header ? header->names_weight : is_used && weight.size))
        columns.weight = -1;
    if (!layout->has_names || !header)
        columns.count = FV_MAX(columns.count, edge->count);
    layout->columns = columns;
    return true;
}

static bool check_shape(const List *list, FvError *error)
{
    if (list->edge.count > 3 && !list->layout->header_lines &&
        line_at(list, 0).size == list->block.size)
        return fv_fail(error, FV_UNUSABLE,
                       "The file is one line of many numbers, as after curl -d, which drops line "
                       "ends. Send it with curl --data-binary.");
    return list->header.names_ids || !fv_is_adjacency_matrix(&list->sample, list->first) ||
           fv_fail(error, FV_UNUSABLE,
                   "This looks like an adjacency matrix. Save it as Matrix Market, or if its rows "
                   "are edges, add the header row source,target,weight.");
}

/* A weight settles whether the first row is an edge: it is a number there, and a word above it. */
static void note_doubt(const List *list)
{
    FvGraphLayout *layout = list->layout;
    FvBytes line = line_at(list, list->first - layout->has_header);
    FvRow row;
    fv_split_edge(&row, line, layout->delimiter);
    FvBytes weight = fv_row_cell(&row, layout->columns.weight);
    bool has_weight = weight.size > 0;
    if (has_weight && layout->has_header) /* "#DIV/0!" and "about 5" are no headings */
        has_weight = !fv_is_spreadsheet_error(weight) && !isdigit(weight.data[weight.size - 1]);
    if (layout->options.has_header || (!layout->has_header && list->header.names_ids) ||
        (has_weight && (layout->has_header || !fv_read_header_row(&row).names_ids)))
        return;
    layout->doubtful =
        (FvDoubtfulRow){line_number(list, line.data),
                        {fv_hash_name(fv_row_cell(&row, layout->columns.from), layout->seed),
                         fv_hash_name(fv_row_cell(&row, layout->columns.to), layout->seed)},
                        fv_sounds_like_header(&row)};
}

/* Those after the header row, or without one, all that are not the header themselves. */
static bool check_comments(const List *list, FvBytes above, FvError *error)
{
    if (list->layout->has_header)
        above = fv_bytes_from(above, (size_t)(line_at(list, list->first - 1).data - above.data));
    while (above.size && (list->layout->has_header || !list->header.names_ids)) {
        FvBytes line = fv_next_line(&above);
        if (!fv_check_comment(list->layout, line, error))
            return fv_blame_line(error, line_number(list, line.data));
    }
    return true;
}

/* A list that really begins with the edge 0,1 is in some order, so its next ids are small too. */
static bool check_not_counting(const List *list, FvError *error)
{
    enum { FEWEST_ROWS = 3, SMALL_ID = 3 };
    const FvSample *sample = &list->sample;
    const FvSampleRow *first = &sample->rows[list->first];
    if (list->layout->options.has_header || list->first > 0 || sample->count <= FEWEST_ROWS ||
        first->start.delimiter == ' ' || !fv_counts_columns(first))
        return true;
    FvRow next;
    fv_split_row(&next, first[1].start);
    for (int column = 0; column < 2; column++) {
        FvBytes cell = fv_row_cell(&next, column);
        int64_t id = 0;
        if (!fv_text_take_count(&cell, &id) || id <= SMALL_ID)
            return true;
    }
    return fv_fail_parameter(error, FV_UNUSABLE, "header",
                             "The first row may be an edge, or the header that pandas writes over "
                             "columns without names. Say which with header=false or header=true.");
}

static bool find_list_layout(FvGraphLayout *layout, FvBytes block, FvError *error)
{
    List list = {layout, block, layout->header_lines, .first = 0};
    layout->delimiter = fv_sample_edges(&list.sample, block);
    find_rows(&list);
    const uint8_t *end = block.data + block.size;
    const uint8_t *start = list.edge.count ? line_at(&list, list.first).data : end;
    FvBytes above = {block.data, (size_t)(start - block.data)};
    layout->header_lines = line_number(&list, start) - 1;
    if (!read_comments(&list, above, error))
        return true;
    if (!list.edge.count) {
        layout->is_foreign = list.sample.count && !layout->has_header;
        return list.sample.count && !fv_check_layout(layout, 0, 0, error);
    }
    if (!check_not_counting(&list, error))
        return true;
    if (!choose_columns(&list, error))
        return !fv_blame_line(error, layout->header_lines + 1);
    if (layout->has_names)
        note_doubt(&list);
    else if (layout->delimiter == '\t' && !layout->has_header)
        layout->delimiter = ' '; /* among numbers alone, tabs may only align */
    if (!check_shape(&list, error) || !check_comments(&list, above, error) ||
        layout->columns.weight < 0 || layout->has_dictionaries ||
        layout->options.weights == FV_WEIGHTS_UNUSED)
        return true;
    FvBytes doubtful =
        fv_find_marks(&layout->marks, (FvCursor){start, end, layout->delimiter, false},
                      layout->columns.weight, layout->options.decimal);
    if (doubtful.size && !fv_refuse_marks(doubtful, error))
        fv_blame_line(error, line_number(&list, doubtful.data));
    return true;
}

static bool check_format(FvBytes start, FvError *error)
{
    static const char *const marks[] = {"<?xml",     "<graphml", "<gexf",    "<!",
                                        "graph [",   "graph {",  "digraph ", "Creator \"",
                                        "*Vertices", "*vertices"};
    FvFormat format = fv_sniff(start);
    bool is_markup = format == FV_FORMAT_JSON;
    for (int i = 0; i < FV_COUNT(marks); i++)
        is_markup |= fv_text_take(&(FvBytes){start.data, start.size}, marks[i]);
    if (is_markup)
        return fv_fail(error, FV_UNSUPPORTED,
                       "GraphML, GEXF, GML, DOT, Pajek and JSON are not read. Export the edges as "
                       "CSV, or with networkx.write_edgelist.");
    bool is_text = true;
    for (size_t i = 0; i < FV_MIN(start.size, 512); i++)
        is_text &= start.data[i] >= '\t';
    if (is_text || !fv_check_not_unmarked(start, error))
        return is_text;
    if (format != FV_FORMAT_DEFAULT && format != FV_FORMAT_CSV)
        return fv_fail(error, FV_UNSUPPORTED,
                       "This file is %s, which is for /v1/run. A graph is text: an edge list, "
                       "Matrix Market or DIMACS.",
                       fv_format_info(format)->title);
    return fv_fail(error, FV_UNSUPPORTED,
                   "The file is not text. Send an edge list, Matrix Market or DIMACS, plain or in "
                   "gzip; unpack tar, ZIP and other archives first.");
}

bool fv_find_layout(FvGraphLayout *layout, FvBytes block, FvError *error)
{
    if (!layout->header_lines && !check_format(block, error))
        return true;
    layout->delimiter = ' ';
    layout->marks =
        (FvMarks){(char)(layout->options.decimal ? layout->options.decimal : '.'), false};
    if (layout->syntax == FV_EDGE_LIST)
        layout->syntax = fv_graph_syntax(block);
    return layout->syntax == FV_EDGE_LIST ? find_list_layout(layout, block, error)
                                          : fv_find_declared_layout(layout, block, error);
}

static bool check_doubt(const FvGraphLayout *layout, size_t edges, size_t mentions, FvError *error)
{
    bool is_unlike_edges =
        mentions <= 2 && (edges >= MANY_EDGES || layout->doubtful.sounds_like_header);
    if (!layout->doubtful.line || !(layout->has_header ? mentions > 0 : is_unlike_edges))
        return true;
    return fv_fail_parameter(error, FV_UNUSABLE, "header",
                             "Line %zu may be a header or an edge, since %s. Say which with "
                             "header=true or header=false.",
                             layout->doubtful.line,
                             layout->has_header ? "a name in it is a vertex's too"
                                                : "no other line has its names");
}

bool fv_check_layout(const FvGraphLayout *layout, size_t edges, size_t mentions, FvError *error)
{
    if (!layout->vertices && edges == 0)
        return fv_fail(
            error, layout->is_foreign ? FV_UNSUPPORTED : FV_UNUSABLE,
            "The file has no edges. Send lines of two ids and perhaps a weight, Matrix "
            "Market or DIMACS, as with curl --data-binary @FILE (-d drops the line ends).");
    if (!layout->vertices)
        return check_doubt(layout, edges, mentions, error);
    if (edges == layout->edges ||
        (layout->has_loose_count && (edges > layout->edges || 2 * edges == layout->edges)))
        return true;
    return fv_fail(error, FV_UNUSABLE,
                   "The header promises %" PRIu64 " edges, and the file has %zu. %s", layout->edges,
                   edges, edges < layout->edges ? "It may be cut short." : "Correct the header.");
}
