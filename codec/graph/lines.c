/* Nearly every line is two ids and perhaps a weight, and is read in one sweep. Whatever that sweep
 * does not accept is taken apart by fields, which also finds the words for a fault. */
#include "codec/graph/lines.h"

#include "codec/bytes.h"
#include "codec/text/decimal.h"
#include "codec/text/tokens.h"

#include <ctype.h>
#include <endian.h>
#include <inttypes.h>
#include <math.h>

typedef struct {
    uint64_t from, to;
    double weight;
} Edge;

/* ---- The sweep ---- */

/* It reads a tag, two ids and their separators without looking for the text's end. */
enum { SWEEP_BYTES = 64 };

/* Up to eight digits at once. Returns how many there are. */
static inline int take_eight(const uint8_t *at, uint64_t *value)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ 0x3030303030303030;
    uint64_t others = (word | (word + 0x0606060606060606)) & 0xf0f0f0f0f0f0f0f0;
    int count = others ? __builtin_ctzll(others) / 8 : 8;
    word = count ? word << (64 - 8 * count) : 0;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *value = (word * 10000 + (word >> 32)) & 0xffffffff;
    return count;
}

/* Up to 16 digits. NULL where there are none. */
static inline const uint8_t *sweep_id(const uint8_t *at, uint64_t *id)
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

/* The start of the next line, or NULL. */
static inline const uint8_t *sweep(const FvLayout *layout, const uint8_t *at, const uint8_t *end,
                                   Edge *edge)
{
    if (layout->tag) {
        if (at[0] != layout->tag || at[1] != ' ')
            return NULL;
        at += 2;
    }
    at = sweep_id(at, &edge->from);
    uint8_t separator = at ? *at++ : 0;
    if (separator != '\t' && separator != ' ' && separator != ',' && separator != ';')
        return NULL;
    at = sweep_id(at + (*at == ' '), &edge->to);
    if (at && layout->columns.weight >= 0)
        at = *at == separator ? fv_scan_double(at + 1 + (at[1] == ' '), end, '.', &edge->weight)
                              : NULL;
    if (!at || end - at < 3)
        return NULL;
    at += *at == ' ';
    at += *at == '\r' && layout->newline == '\n';
    return *at == layout->newline ? at + 1 : NULL;
}

static bool suits_sweep(const FvLayout *layout)
{
    FvColumns columns = layout->columns;
    int first = layout->tag != 0;
    return columns.from == first && columns.to == first + 1 && !layout->has_dictionaries &&
           (columns.weight < 0 || columns.weight == first + 2);
}

/* ---- By fields ---- */

bool fv_refuse_vertex_id(FvBytes field, FvError *error)
{
    if (!field.size)
        return fv_fail(error, FV_UNUSABLE, "An edge needs two vertex ids.");
    if (fv_field_is(field, "a e "))
        return fv_fail(error, FV_UNUSABLE,
                       "'%.*s' is not a vertex id, which is a whole number. If this is DIMACS, its "
                       "edges are all of one kind, and follow the 'p' line.",
                       FV_QUOTED(field));
    return fv_fail(error, FV_UNUSABLE,
                   "'%.*s' is not a vertex id, which is a whole number from 0 to 2^53.%s",
                   FV_QUOTED(field), isalpha(*field.data) ? " Give each name a number." : "");
}

bool fv_blame_line(FvError *error, size_t number)
{
    FvError cause = *error;
    *error = (FvError){0};
    return fv_fail(error, cause.status, "On line %zu: %s", number, cause.detail);
}

bool fv_is_dimacs_remark(FvBytes line)
{
    return fv_text_take(&line, "c") || fv_text_take(&line, "n ");
}

bool fv_check_comment(const FvHeaderRow *header, FvBytes line, FvError *error)
{
    FvColumns columns = header->columns;
    if (!header->names_ids || FV_MIN(columns.from, columns.to) == 0)
        return true;
    FvFields fields;
    uint64_t id;
    fv_split_comment(&fields, line, header->separator);
    return !fv_field_whole(fv_field(&fields, columns.from), &id) ||
           !fv_field_whole(fv_field(&fields, columns.to), &id) ||
           fv_fail(error, FV_UNUSABLE,
                   "It begins as a comment, and has the ids of an edge. Delete the line, or the "
                   "mark at its start.");
}

/* A spreadsheet saves an id of 12 digits or more as 1.23457E+11, which would merge vertices. */
static bool read_id(FvBytes field, uint64_t *id, FvError *error)
{
    if (!fv_field_whole(field, id) || *id > FV_MAX_VERTEX_ID)
        return fv_refuse_vertex_id(field, error);
    return *id < 100000000000 || field.size >= 12 ||
           fv_fail(error, FV_UNUSABLE,
                   "The id '%.*s' may have lost digits. Save it in full, as a spreadsheet does "
                   "once the column's format is Number.",
                   FV_QUOTED(field));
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
        fv_take_graph_line(&rest, '(');
    FvBytes number = {rest.data, 0};
    while (number.size < rest.size && !strchr(",)}", rest.data[number.size]))
        number.size++;
    return number;
}

/* Whether a comma may as well set off thousands. Beside semicolons it does not. */
static bool is_ambiguous(FvBytes number, char separator)
{
    fv_text_take(&number, "-");
    return separator != ';' && number.size >= 5 && number.size <= 7 && *number.data != '0' &&
           number.data[number.size - 4] == ',';
}

static bool read_weight(const FvLayout *layout, const FvFields *fields, double *weight,
                        FvError *error)
{
    FvBytes field = fv_field(fields, layout->columns.weight);
    bool is_used = layout->options.weights != FV_WEIGHTS_UNUSED;
    if (layout->has_dictionaries && field.size)
        field = weight_in_dictionary(field);
    if (!is_used && (fv_field_is_not_finite(field) || (layout->has_header_row && !field.size)))
        return true;
    if (!field.size)
        return fv_fail(error, FV_UNUSABLE, "The weight is missing. Give every edge one, or none.");
    if (is_used && is_ambiguous(field, fields->separator))
        return fv_fail(error, FV_UNUSABLE,
                       "The comma in '%.*s' may set off thousands or decimals. Write the weight "
                       "without it, or with a point.",
                       FV_QUOTED(field));
    return fv_field_number(field, weight) ||
           fv_fail(error, FV_UNUSABLE, "The weight '%.*s' is not a finite number.%s",
                   FV_QUOTED(field), is_used ? " With weighted=false each edge counts as 1." : "");
}

/* What a spreadsheet may put beside the edges' own columns. */
static bool check_other_cells(FvColumns columns, const FvFields *fields, FvError *error)
{
    FvBytes last = fields->items[fields->count - 1];
    if (FV_HAS_MARK(last, 0, "\"") && !memchr(last.data + 1, '"', last.size - 1))
        return fv_fail(error, FV_UNUSABLE,
                       "A quote is not closed. Take the line breaks out of the cells.");
    return FV_MIN(columns.from, columns.to) == 0 ||
           !fv_field_is(fields->items[0], "total totals sum ") ||
           fv_fail(error, FV_UNUSABLE, "It holds totals, and is no edge. Delete it.");
}

/* False for a line without an edge, and after a failure. */
static bool read_fields(const FvLayout *layout, FvBytes line, Edge *edge, FvError *error)
{
    FvFields fields;
    FvColumns columns = layout->columns;
    fv_split_fields(&fields, line, layout->separator);
    if (fields.count == 0 && layout->has_header_row)
        fv_check_comment(&layout->header, line, error);
    if (fields.count == 0 || (layout->syntax == FV_DIMACS && fv_is_dimacs_remark(line)))
        return false;
    if (layout->tag && (fields.items[0].size != 1 || *fields.items[0].data != layout->tag))
        return fv_fail(error, FV_UNUSABLE,
                       "It begins with '%.*s', where an edge has '%c' and a comment 'c'.",
                       FV_QUOTED(fields.items[0]), layout->tag);
    if (!check_other_cells(columns, &fields, error) ||
        !read_id(fv_field(&fields, columns.from), &edge->from, error) ||
        !read_id(fv_field(&fields, columns.to), &edge->to, error))
        return false;
    if (fields.count > columns.count)
        return fv_fail(error, FV_UNUSABLE,
                       "It has %d fields, and the first edge %d. Give each edge a line of its own, "
                       "and a weight to all or to none.",
                       fields.count, columns.count);
    return columns.weight < 0 || read_weight(layout, &fields, &edge->weight, error);
}

/* ---- Either way ---- */

static inline bool check(const FvLayout *layout, Edge edge, FvError *error)
{
    uint64_t low = FV_MIN(edge.from, edge.to), high = FV_MAX(edge.from, edge.to);
    if (layout->vertices && (low == 0 || high > layout->vertices))
        return fv_fail(error, FV_UNUSABLE,
                       "There is no vertex %" PRIu64 ": by the header they are 1 to %" PRIu64 ".",
                       low == 0 ? low : high, layout->vertices);
    if (high > FV_MAX_VERTEX_ID)
        return fv_fail(error, FV_UNUSABLE, "The vertex id %" PRIu64 " is past 2^53.", high);
    if (layout->options.weights == FV_WEIGHTS_UNUSED)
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

static inline void store(const FvStretch *stretch, size_t index, Edge edge)
{
    if (stretch->wide) {
        ((uint64_t *)stretch->from)[index] = edge.from;
        ((uint64_t *)stretch->to)[index] = edge.to;
    } else {
        ((uint32_t *)stretch->from)[index] = (uint32_t)edge.from;
        ((uint32_t *)stretch->to)[index] = (uint32_t)edge.to;
    }
    if (stretch->weights)
        stretch->weights[index] = edge.weight + 0.0; /* -0 becomes 0 */
}

void fv_read_stretch(const FvLayout *layout, FvStretch *stretch)
{
    const uint8_t *at = stretch->text.data, *end = at + stretch->text.size;
    bool sweeps = suits_sweep(layout);
    size_t edges = 0, lines = 0;
    uint64_t lowest = UINT64_MAX, highest = 0;
    while (at < end && !fv_failed(&stretch->error)) {
        Edge edge = {0};
        lines++;
        const uint8_t *next =
            sweeps && end - at >= SWEEP_BYTES ? sweep(layout, at, end, &edge) : NULL;
        bool found = next != NULL;
        if (!found) {
            FvBytes rest = {at, (size_t)(end - at)};
            FvBytes line = fv_take_graph_line(&rest, layout->newline);
            found = read_fields(layout, line, &edge, &stretch->error);
            next = end - rest.size;
        }
        at = next;
        if (!found || !check(layout, edge, &stretch->error))
            continue;
        lowest = FV_MIN(lowest, FV_MIN(edge.from, edge.to));
        highest = FV_MAX(highest, FV_MAX(edge.from, edge.to));
        if (stretch->from) {
            store(stretch, edges, edge);
        } else if (!layout->vertices) {
            fv_hyperloglog_add(&stretch->sketch, edge.from);
            fv_hyperloglog_add(&stretch->sketch, edge.to);
        }
        edges++;
    }
    stretch->edges = edges;
    stretch->lines = lines;
    stretch->lowest_id = lowest;
    stretch->highest_id = highest;
}
