/* Nearly every line is two numbers and perhaps a weight, and takes a fast path. Whatever that does
 * not accept is split into cells, which also finds the words for a fault. */
#include "codec/graph/edges.h"

#include "codec/bytes.h"
#include "codec/text/decimal.h"
#include "core/utf8.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    uint64_t from, to;
    double weight;
    bool undirected;
} Edge;

/* ---- The fast path ---- */

/* It reads a tag, two ids and the start of a weight without looking for the text's end. */
enum { FAST_PATH_BYTES = 64 };

/* Up to eight digits at once. Returns how many there are. */
static inline int take_eight(const uint8_t *at, uint64_t *value)
{
    uint64_t word = fv_le64(at) ^ 0x3030303030303030;
    uint64_t others = (word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0;
    int count = others ? __builtin_ctzll(others) / 8 : 8;
    word = count ? word << (64 - 8 * count) : 0;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *value = (word * 10000 + (word >> 32)) & 0xffffffff;
    return count;
}

/* Up to 16 digits. NULL where there are none. */
static inline const uint8_t *scan_id(const uint8_t *at, uint64_t *id)
{
    static const uint32_t scales[] = {1,      10,      100,      1000,     10000,
                                      100000, 1000000, 10000000, 100000000};
    int count = take_eight(at, id);
    if (count < 8)
        return count ? at + count : NULL;
    uint64_t rest;
    count = take_eight(at + 8, &rest);
    *id = *id * scales[count] + rest;
    return at + 8 + count;
}

static inline const uint8_t *scan_weight(const FvGraphLayout *layout, const uint8_t *at,
                                         const uint8_t *end, double *weight)
{
    uint64_t whole = 0;
    int count = at[1] == '.' ? 0 : take_eight(at, &whole);
    double real = (double)(int64_t)whole;
    at = count && at[count] < ' ' ? at + count
                                  : fv_scan_double(at, end, layout->marks.decimal, &real);
    *weight = real;
    return at;
}

/* The start of the next line, or NULL. */
static inline const uint8_t *scan_line(const FvGraphLayout *layout, const uint8_t *at,
                                       const uint8_t *end, Edge *edge)
{
    if (layout->tag) {
        if (at[0] != layout->tag || at[1] != ' ')
            return NULL;
        at += 2;
    }
    at = scan_id(at, &edge->from);
    uint8_t delimiter = at ? *at++ : 0;
    if (delimiter != (uint8_t)layout->delimiter && (delimiter != '\t' || layout->delimiter != ' '))
        return NULL;
    at = scan_id(at + (*at == ' '), &edge->to);
    if (at && layout->columns.weight >= 0)
        at = *at == delimiter ? scan_weight(layout, at + 1 + (at[1] == ' '), end, &edge->weight)
                              : NULL;
    if (!at || end - at < 3)
        return NULL;
    if (*at == '\n')
        return at + 1;
    at += *at == ' ';
    if (*at == '\r')
        return at + 1 + (at[1] == '\n');
    return *at == '\n' ? at + 1 : NULL;
}

static bool suits_fast_path(const FvGraphLayout *layout)
{
    FvColumns columns = layout->columns;
    int first = layout->tag != 0;
    return columns.from == first && columns.to == first + 1 && !layout->has_dictionaries &&
           !layout->has_names && layout->marks.decimal != layout->delimiter &&
           (columns.weight < 0 || columns.weight == first + 2);
}

/* ---- By cells ---- */

bool fv_blame_line(FvError *error, size_t number)
{
    fv_blame_location(error, "On line %zu", number);
    return false;
}

bool fv_parse_vertex_id(FvBytes text, uint64_t *id)
{
    size_t digits = 0;
    for (*id = 0; digits < text.size && (unsigned)(text.data[digits] - '0') < 10; digits++)
        *id = FV_MIN(*id, FV_MAX_VERTEX_ID) * 10 + (text.data[digits] - '0');
    if (digits == 0 || digits < text.size) {
        double number;
        if (!fv_cell_number(text, (FvMarks){'.', false}, &number) || !isfinite(number) ||
            number < 0 || number != floor(number))
            return false;
        *id = (uint64_t)FV_MIN(number, 0x1p60);
    }
    *id = *id > FV_MAX_VERTEX_ID ? UINT64_MAX : *id;
    return true;
}

bool fv_check_comment(const FvGraphLayout *layout, FvBytes line, FvError *error)
{
    FvColumns columns = layout->columns;
    FvBytes text;
    if ((!layout->has_names && FV_MIN(columns.from, columns.to) == 0) ||
        !fv_graph_comment(line, &text) || !text.size)
        return true;
    FvRow row;
    fv_split_row(&row, fv_cursor(text, layout->delimiter));
    FvBytes from = fv_row_cell(&row, columns.from), to = fv_row_cell(&row, columns.to);
    uint64_t id;
    bool has_ids = layout->has_names
                       ? *text.data != ' ' && from.size && to.size && row.count <= columns.count
                       : fv_parse_vertex_id(from, &id) && fv_parse_vertex_id(to, &id);
    return !has_ids || fv_fail(error, FV_UNUSABLE,
                               "It begins as a comment, and has the ids of an edge. Delete the "
                               "line, or put its first cell in quotes.");
}

/* A spreadsheet saves an id of 12 digits or more as 1.23457E+11, which would merge vertices. */
static bool read_number(FvBytes cell, uint64_t *id, FvError *error)
{
    if (!fv_parse_vertex_id(cell, id) || *id > FV_MAX_VERTEX_ID)
        return fv_fail(error, FV_UNUSABLE,
                       "'%.*s' is not a vertex id, which here is a whole number from 0 to 2^53. "
                       "With names=true, ids are any text.%s",
                       FV_QUOTED(cell),
                       fv_cell_is_any(cell, "a e ")
                           ? " In DIMACS, edges are all of one kind, and follow the 'p' line."
                           : "");
    return *id < 100000000000 || cell.size >= 12 ||
           fv_fail(error, FV_UNUSABLE,
                   "The id '%.*s' may have lost digits. Save it in full, as a spreadsheet does "
                   "once the column's format is Number.",
                   FV_QUOTED(cell));
}

static bool check_name(FvEdgeChunk *chunk, FvBytes name)
{
    bool is_ascii = true, has_control = false;
    for (size_t i = 0; i < name.size; i++) {
        is_ascii &= name.data[i] < 0x80;
        has_control |= name.data[i] < ' ' || name.data[i] == 0x7f;
    }
    if (has_control || name.size > FV_LONGEST_NAME || fv_is_spreadsheet_error(name))
        return fv_fail(&chunk->error, FV_UNUSABLE,
                       "'%.*s' cannot be a vertex's name, which has up to %d bytes and no control "
                       "characters, and is not a spreadsheet's error.",
                       FV_QUOTED(name), FV_LONGEST_NAME);
    const uint8_t *end = name.data + name.size;
    if (!is_ascii && (end > chunk->valid_end || name.data < chunk->valid_start)) {
        FvBytes rest = fv_bytes_from(chunk->text, (size_t)(name.data - chunk->text.data));
        chunk->valid_start = name.data;
        chunk->valid_end = name.data + fv_valid_utf8_size(rest);
    }
    return is_ascii || end <= chunk->valid_end ||
           fv_fail(&chunk->error, FV_UNUSABLE,
                   "The name '%.*s' is not UTF-8, and the file does not say what it is. Save it as "
                   "UTF-8, which Excel calls CSV UTF-8.",
                   FV_QUOTED(name));
}

/* While names are only counted, their hashes stand in for their numbers. */
static bool read_id(const FvGraphLayout *layout, FvEdgeChunk *chunk, FvBytes cell, uint64_t *id)
{
    if (!cell.size)
        return fv_fail(&chunk->error, FV_UNUSABLE, "An edge needs two vertex ids.");
    if (!layout->has_names && layout->delimiter == ';' && cell.size > 4 && cell.size < 8 &&
        cell.data[cell.size - 4] == '.')
        return fv_fail(&chunk->error, FV_UNUSABLE,
                       "The point in the id '%.*s' may separate thousands. Write ids without it.",
                       FV_QUOTED(cell));
    if (!layout->has_names)
        return read_number(cell, id, &chunk->error);
    if (chunk->names)
        return fv_intern_name(chunk->names, cell, id) ||
               fv_refuse_graph_size("vertices", chunk->names->max_count, &chunk->error);
    FvEdgeCounts *counts = &chunk->counts;
    *id = fv_hash_name(cell, layout->seed);
    counts->name_bytes += cell.size;
    counts->longest_name = FV_MAX(counts->longest_name, cell.size);
    counts->mentions += *id == layout->doubtful.hashes[0] || *id == layout->doubtful.hashes[1];
    return check_name(chunk, cell);
}

/* As NetworkX writes them: {'weight': 2.5}, where none means 1. */
static FvBytes weight_in_dictionary(FvBytes dictionary)
{
    static const char key[] = "'weight':";
    const uint8_t *at = memmem(dictionary.data, dictionary.size, key, strlen(key));
    if (!at)
        return (FvBytes){(const uint8_t *)"1", 1};
    FvBytes rest = fv_bytes_from(dictionary, (size_t)(at - dictionary.data) + strlen(key));
    if (fv_text_take(&rest, "np.")) /* as in np.int64(3) */
        while (rest.size && !fv_text_take(&rest, "("))
            rest = fv_bytes_from(rest, 1);
    fv_text_skip_space(&rest);
    FvBytes number = {rest.data, 0};
    while (number.size < rest.size && !strchr(",)}", rest.data[number.size]))
        number.size++;
    return number;
}

static bool read_weight(const FvGraphLayout *layout, FvBytes cell, double *weight, FvError *error)
{
    bool is_used = layout->options.weights != FV_WEIGHTS_UNUSED;
    if (layout->has_dictionaries && cell.size)
        cell = weight_in_dictionary(cell);
    if (!is_used && (layout->has_header || fv_is_number(cell)))
        return true;
    if (!cell.size)
        return fv_fail(error, FV_UNUSABLE, "The weight is missing. Give every edge one, or none.");
    bool fits = fv_cell_number(cell, layout->marks, weight);
    if (!fits && fv_is_number(cell))
        return fv_refuse_marks(cell, error);
    return (fits && isfinite(*weight)) ||
           fv_fail(error, FV_UNUSABLE, "The weight '%.*s' is not a finite number.%s",
                   FV_QUOTED(cell), is_used ? " With weighted=false each edge counts as 1." : "");
}

/* What a spreadsheet may put beside the edges' own columns. */
static bool check_other_cells(FvColumns columns, const FvRow *row, FvError *error)
{
    for (int i = 0; i < row->count; i++) {
        FvBytes cell = row->cells[i];
        size_t quotes = 0;
        for (size_t j = 0; j < cell.size && *cell.data == '"'; j++)
            quotes += cell.data[j] == '"';
        if (quotes % 2)
            return fv_fail(error, FV_UNUSABLE,
                           "A quote is not closed. Take the line breaks out of the cells.");
    }
    return FV_MIN(columns.from, columns.to) == 0 || !fv_labels_totals(row->cells[0]) ||
           fv_fail(error, FV_UNUSABLE, "It holds totals, and is no edge. Delete it.");
}

/* False for a line without an edge, and after a failure. */
static bool read_cells(const FvGraphLayout *layout, FvEdgeChunk *chunk, FvBytes line, Edge *edge)
{
    FvError *error = &chunk->error;
    FvColumns columns = layout->columns;
    FvRow row;
    fv_split_edge(&row, line, layout->delimiter);
    if (row.count == 1 && !layout->has_names)
        fv_split_alone(&row, line);
    if (row.count == 0 && layout->syntax == FV_EDGE_LIST)
        fv_check_comment(layout, line, error);
    if (row.count == 0 || (layout->syntax == FV_DIMACS && fv_is_dimacs_remark(line)))
        return false;
    if (layout->tag && (row.cells[0].size != 1 || *row.cells[0].data != layout->tag))
        return fv_fail(error, FV_UNUSABLE,
                       "It begins with '%.*s', where an edge has '%c' and a comment 'c'.",
                       FV_QUOTED(row.cells[0]), layout->tag);
    if (!check_other_cells(columns, &row, error) ||
        !read_id(layout, chunk, fv_row_cell(&row, columns.from), &edge->from) ||
        !read_id(layout, chunk, fv_row_cell(&row, columns.to), &edge->to))
        return false;
    if (row.count > columns.count)
        return fv_fail(error, FV_UNUSABLE,
                       "It has %d fields, and the first edge %d. Give each edge a line of its own, "
                       "and a weight to all or to none.%s",
                       row.count, columns.count,
                       layout->has_names ? " Put a name that holds the delimiter in quotes." : "");
    edge->undirected = fv_cell_is_any(fv_row_cell(&row, columns.type), "undirected mutual ");
    return columns.weight < 0 ||
           read_weight(layout, fv_row_cell(&row, columns.weight), &edge->weight, error);
}

/* ---- Either way ---- */

static inline bool check(const FvGraphLayout *layout, Edge edge, FvError *error)
{
    uint64_t low = FV_MIN(edge.from, edge.to), high = FV_MAX(edge.from, edge.to);
    if (layout->vertices && (low == 0 || high > layout->vertices))
        return fv_fail(error, FV_UNUSABLE,
                       "There is no vertex %" PRIu64 ": by the header they are 1 to %" PRIu64 ".",
                       low == 0 ? low : high, layout->vertices);
    if (high > FV_MAX_VERTEX_ID)
        return fv_fail(error, FV_UNUSABLE, "The vertex id %" PRIu64 " is past 2^53.", high);
    if (layout->columns.weight < 0 || layout->options.weights == FV_WEIGHTS_UNUSED)
        return true;
    if (edge.weight < 0 && low != high && layout->options.weights == FV_WEIGHTS_NOT_NEGATIVE)
        return fv_fail(error, FV_UNUSABLE,
                       "The weight %g is negative, which this algorithm cannot use. With "
                       "weighted=false each edge counts as 1.",
                       edge.weight);
    return fabs(edge.weight) <= FV_MAX_WEIGHT ||
           fv_fail(error, FV_UNUSABLE, "The weight is past %g, so sums may overflow.",
                   FV_MAX_WEIGHT);
}

static inline void store(const FvEdgeChunk *chunk, size_t index, Edge edge)
{
    if (chunk->wide) {
        ((uint64_t *)chunk->from)[index] = edge.from;
        ((uint64_t *)chunk->to)[index] = edge.to;
    } else {
        ((uint32_t *)chunk->from)[index] = (uint32_t)edge.from;
        ((uint32_t *)chunk->to)[index] = (uint32_t)edge.to;
    }
    if (chunk->weights)
        chunk->weights[index] = edge.weight + 0.0; /* -0 becomes 0 */
}

void fv_read_edges(const FvGraphLayout *layout, FvEdgeChunk *chunk)
{
    const uint8_t *at = chunk->text.data, *end = at + chunk->text.size;
    bool is_plain = suits_fast_path(layout);
    size_t edges = 0, lines = 0;
    uint64_t lowest = UINT64_MAX, highest = 0;
    chunk->valid_start = chunk->valid_end = at;
    while (at < end && !fv_failed(&chunk->error)) {
        Edge edge = {0};
        lines++;
        const uint8_t *next =
            is_plain && end - at >= FAST_PATH_BYTES ? scan_line(layout, at, end, &edge) : NULL;
        bool found = next != NULL;
        if (!found) {
            FvBytes rest = {at, (size_t)(end - at)};
            Edge read = {0}; /* so that `edge` can stay in registers */
            found = read_cells(layout, chunk, fv_next_line(&rest), &read);
            edge = read;
            next = end - rest.size;
            if (found && edge.undirected) {
                if (chunk->from)
                    store(chunk, edges, (Edge){edge.to, edge.from, edge.weight, true});
                chunk->counts.undirected++;
                edges++;
            }
        }
        at = next;
        if (!found || !check(layout, edge, &chunk->error))
            continue;
        lowest = FV_MIN(lowest, FV_MIN(edge.from, edge.to));
        highest = FV_MAX(highest, FV_MAX(edge.from, edge.to));
        if (chunk->from) {
            store(chunk, edges, edge);
        } else if (!layout->vertices) {
            fv_hyperloglog_add(&chunk->counts.sketch, edge.from);
            fv_hyperloglog_add(&chunk->counts.sketch, edge.to);
        }
        edges++;
    }
    chunk->lines = lines;
    chunk->counts.edges = edges;
    chunk->counts.lowest_id = lowest;
    chunk->counts.highest_id = highest;
}
