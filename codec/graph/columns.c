#include "codec/graph/columns.h"

#include "codec/bytes.h"
#include "codec/text/numerals.h"

#include <ctype.h>

enum { LONGEST_HEADING = 32, MAX_UNNAMED_COLUMNS = 4, SAMPLE_ROWS = 100 };

bool fv_graph_comment(FvBytes line, FvBytes *text)
{
    fv_text_skip_space(&line);
    *text = line;
    while (text->size && (*text->data == '#' || *text->data == '%'))
        *text = fv_bytes_from(*text, 1);
    if (FV_HAS_MARK(line, 0, "//"))
        *text = fv_bytes_from(line, 2);
    return text->size < line.size && !fv_is_spreadsheet_error(line);
}

bool fv_is_dictionary(FvBytes cell)
{
    return FV_HAS_MARK(cell, 0, "{'") || FV_HAS_MARK(cell, 0, "{}");
}

/* A spreadsheet may put a comment in quotes, but a vertex's name may begin like one too. */
void fv_split_edge(FvRow *row, FvBytes line, char delimiter)
{
    FvBytes unused;
    while (line.size &&
           (line.data[line.size - 1] == ' ' || line.data[line.size - 1] == FV_DOS_END_OF_FILE))
        line.size--;
    fv_split_row(row, fv_cursor(line, delimiter));
    if (fv_graph_comment(line, &unused) ||
        (row->count == 1 && fv_graph_comment(row->cells[0], &unused)))
        row->count = row->width = 0;
    for (int i = 2; i < row->count; i++) {
        FvBytes *cell = &row->cells[i];
        if (!cell->size || cell->data[-1] == '"')
            continue;
        if (fv_is_dictionary(*cell)) {
            cell->size = (size_t)(line.data + line.size - cell->data);
            row->count = row->width = i + 1;
        } else if (delimiter == ' ' && fv_graph_comment(*cell, &unused)) {
            row->count = row->width = i;
        }
    }
}

/* A line scores for having several cells, and again for two numbers side by side. */
static int sample_with(FvSample *sample, FvBytes text, char delimiter)
{
    int score = 0;
    for (sample->count = 0; text.size && sample->count < SAMPLE_ROWS;) {
        FvBytes line = fv_next_line(&text);
        FvRow row;
        fv_split_edge(&row, line, delimiter);
        FvSampleRow *sampled = &sample->rows[sample->count];
        *sampled = (FvSampleRow){fv_cursor(line, delimiter), row.count, 0, 0};
        fv_classify_row(sampled);
        /* A delimiter within a dictionary does not count, nor do empty rows before the last. */
        bool is_split = row.width > 1 && !memmem(row.cells[0].data, row.cells[0].size, " {'", 3);
        score += (is_split && (row.count || text.size == 0)) +
                 ((sampled->numbers & sampled->numbers >> 1) != 0);
        sample->count += row.count > 0;
    }
    return score;
}

char fv_sample_edges(FvSample *sample, FvBytes text)
{
    static const char delimiters[] = "\t;|, "; /* the less likely within a name, the earlier */
    for (FvBytes rest = text, unused; rest.size && fv_graph_comment(fv_next_line(&rest), &unused);)
        text = rest;
    int best = 0, most = -1;
    for (int i = 0; delimiters[i]; i++) {
        int score = sample_with(sample, text, delimiters[i]);
        if (score > most) {
            most = score;
            best = i;
        }
    }
    sample_with(sample, text, delimiters[best]);
    fv_find_typical_row(sample);
    return delimiters[best];
}

void fv_split_alone(FvRow *row, FvBytes line)
{
    FvSample sample;
    fv_split_edge(row, line, fv_sample_edges(&sample, line));
}

/* In the order of preference. A bare "start" is as often a time. */
static const struct {
    const char *from, *to;
} id_names[] = {
    {"source src from origin ", "target tgt dst dest destination to "},
    {"startid startnode ", "endid endnode "},
    {"node1 vertex1 id1 ", "node2 vertex2 id2 "},
    {"u ", "v "},
};
static const char *const weight_names[] = {"weight weights ", "w cost length distance dist "};
static const char index_names[] = "index unnamed0 edgeid ";
static const char other_names[] = "key label type time timestamp unixts date year ";

/* Only letters and digits count, and not a unit in brackets: "Length (km)" is "length". */
static bool is_named(FvBytes cell, const char *words)
{
    static const char *const endings[] = {"", "id", "node", "nodeid", "vertex"};
    char name[LONGEST_HEADING + 1];
    size_t size = 0;
    for (size_t i = 0; i < cell.size && size < LONGEST_HEADING && !strchr("([", cell.data[i]); i++)
        if (isalnum(cell.data[i]) || cell.data[i] > 127)
            name[size++] = (char)tolower(cell.data[i]);
    name[size] = '\0';
    for (int i = 0; i < FV_COUNT(endings); i++) {
        size_t stem = size - strlen(endings[i]);
        if (stem <= size && strcmp(name + stem, endings[i]) == 0 &&
            fv_cell_is_any((FvBytes){(const uint8_t *)name, stem}, words))
            return true;
    }
    return false;
}

static int find_column(const FvRow *names, const char *words)
{
    for (int i = 0; i < names->count; i++)
        if (is_named(names->cells[i], words))
            return i;
    return -1;
}

/* A first column "id" may hold the edges' own numbers, if two others are left for the vertices. */
static bool are_doubtful(const FvRow *names, int from, int weight)
{
    return weight == from || weight == from + 1 ||
           is_named(fv_row_cell(names, from), other_names) ||
           (is_named(fv_row_cell(names, from), "id ") && names->count - from - (weight >= 0) > 2);
}

FvHeaderRow fv_read_header_row(const FvRow *names)
{
    FvHeaderRow row = {0};
    int from = -1, to = -1, weight = -1;
    for (int i = 0; i < FV_COUNT(id_names) && (from < 0 || to < 0); i++) {
        from = find_column(names, id_names[i].from);
        to = find_column(names, id_names[i].to);
    }
    for (int i = 0; i < FV_COUNT(weight_names) && weight < 0; i++)
        weight = find_column(names, weight_names[i]);
    row.names_ids = from >= 0 && to >= 0;
    if (!row.names_ids) {
        FvBytes first = fv_row_cell(names, 0);
        from = !first.size || is_named(first, index_names); /* as a data frame begins */
        to = from + 1;
        row.has_doubtful_ids = are_doubtful(names, from, weight);
    }
    row.names_weight = weight >= 0;
    if (!row.names_weight)
        weight = FV_MAX(from, to) + 1;
    FvBytes name = fv_row_cell(names, weight);
    if (is_named(name, "id ") || is_named(name, index_names) || is_named(name, other_names))
        weight = -1;
    row.columns = (FvColumns){from, to, weight, find_column(names, "type "), names->count};
    return row;
}

bool fv_sounds_like_header(const FvRow *row)
{
    static const char words[] = "person friend user follow name node vertex gene protein parent "
                                "child employee manager sender receiver author city station ";
    for (int i = 0; i < FV_MIN(row->count, 2); i++)
        for (size_t size = 4; size <= FV_MIN(row->cells[i].size, 8); size++)
            if (fv_cell_is_any((FvBytes){row->cells[i].data, size}, words))
                return true;
    return fv_read_header_row(row).names_ids;
}

void fv_allow_for_row_names(FvColumns *named, const FvRow *edge, FvBytes line)
{
    FvBytes second = fv_row_cell(edge, 1);
    if (edge->count == named->count + 1 && FV_HAS_MARK(line, 0, "\"") && second.size &&
        (second.data[-1] != '"' || (fv_is_number(edge->cells[0]) && !fv_is_number(second))))
        *named = (FvColumns){named->from + 1, named->to + 1, named->weight + (named->weight >= 0),
                             named->type + (named->type >= 0), edge->count};
}

bool fv_check_columns(const FvHeaderRow *header, int count, FvError *error)
{
    if (!header)
        return count <= MAX_UNNAMED_COLUMNS ||
               fv_fail(error, FV_UNUSABLE,
                       "It has %d fields, and an edge is FROM TO [WEIGHT]. Name the columns in a "
                       "header row, save a matrix as Matrix Market, and send the file with curl "
                       "--data-binary.",
                       count);
    if (header->has_doubtful_ids)
        return fv_fail(error, FV_UNUSABLE,
                       "The row above does not tell which columns hold the vertices. Name them "
                       "source and target.");
    return !header->names_weight || count <= header->columns.count ||
           fv_fail(error, FV_UNUSABLE,
                   "It has %d fields, and the header row %d. Name every column, and write "
                   "decimals with a point.",
                   count, header->columns.count);
}

/* Two rows, such as "0 1" and "1 0", are more likely edges. */
bool fv_is_adjacency_matrix(const FvSample *sample, int first_row)
{
    double cells[MAX_UNNAMED_COLUMNS][MAX_UNNAMED_COLUMNS];
    int side = sample->count - first_row;
    if (side > MAX_UNNAMED_COLUMNS)
        return false;
    for (int i = 0; i < side; i++) {
        FvRow row;
        fv_split_row(&row, sample->rows[first_row + i].start);
        for (int j = 0; j < side; j++)
            if (row.count != side ||
                !fv_cell_number(row.cells[j], (FvMarks){'.', false}, &cells[i][j]))
                return false;
    }
    bool is_symmetric = true, is_binary = true;
    for (int i = 0; i < side; i++) {
        if (cells[i][i] != 0)
            return false;
        for (int j = 0; j < side; j++) {
            is_symmetric &= cells[i][j] == cells[j][i];
            is_binary &= cells[i][j] == 0 || cells[i][j] == 1;
        }
    }
    return side > 3 || (side == 3 && (is_symmetric || is_binary));
}
