#include "codec/graph/columns.h"

#include "codec/bytes.h"

#include <ctype.h>

enum { LONGEST_NAME = 32, MAX_UNNAMED_COLUMNS = 4 };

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
static bool is_named(FvBytes field, const char *words)
{
    static const char *const endings[] = {"", "id", "node", "nodeid", "vertex"};
    char name[LONGEST_NAME + 1];
    size_t size = 0;
    for (size_t i = 0; i < field.size && size < LONGEST_NAME && !strchr("([", field.data[i]); i++)
        if (isalnum(field.data[i]) || field.data[i] > 127)
            name[size++] = (char)tolower(field.data[i]);
    name[size] = '\0';
    for (int i = 0; i < FV_COUNT(endings); i++) {
        size_t stem = size - strlen(endings[i]);
        if (stem <= size && strcmp(name + stem, endings[i]) == 0 &&
            fv_field_is((FvBytes){(const uint8_t *)name, stem}, words))
            return true;
    }
    return false;
}

static int find_column(const FvFields *names, const char *words)
{
    for (int i = 0; i < names->count; i++)
        if (is_named(names->items[i], words))
            return i;
    return -1;
}

/* A first column "id" may hold the edges' own numbers, if two others are left for the vertices. */
static bool are_doubtful(const FvFields *names, int from, int weight)
{
    return weight == from || weight == from + 1 || is_named(fv_field(names, from), other_names) ||
           (is_named(fv_field(names, from), "id ") && names->count - from - (weight >= 0) > 2);
}

FvHeaderRow fv_read_header_row(const FvFields *names)
{
    FvHeaderRow row = {.separator = names->separator};
    int from = -1, to = -1, weight = -1;
    for (int i = 0; i < FV_COUNT(id_names) && (from < 0 || to < 0); i++) {
        from = find_column(names, id_names[i].from);
        to = find_column(names, id_names[i].to);
    }
    for (int i = 0; i < FV_COUNT(weight_names) && weight < 0; i++)
        weight = find_column(names, weight_names[i]);
    row.names_ids = from >= 0 && to >= 0;
    if (!row.names_ids) {
        FvBytes first = fv_field(names, 0);
        from = !first.size || is_named(first, index_names); /* as a data frame begins */
        to = from + 1;
        row.has_doubtful_ids = are_doubtful(names, from, weight);
    }
    row.names_weight = weight >= 0;
    if (!row.names_weight)
        weight = FV_MAX(from, to) + 1;
    FvBytes name = fv_field(names, weight);
    if (is_named(name, "id ") || is_named(name, index_names) || is_named(name, other_names))
        weight = -1;
    row.columns = (FvColumns){from, to, weight, names->count};
    return row;
}

void fv_allow_for_row_names(FvColumns *named, const FvFields *fields, FvBytes line)
{
    if (fields->count == named->count + 1 && FV_HAS_MARK(line, 0, "\"") && fields->items[1].size &&
        fields->items[1].data[-1] != '"')
        *named = (FvColumns){named->from + 1, named->to + 1, named->weight + (named->weight >= 0),
                             fields->count};
}

bool fv_check_columns(const FvHeaderRow *row, int count, FvError *error)
{
    if (!row)
        return count <= MAX_UNNAMED_COLUMNS ||
               fv_fail(error, FV_UNUSABLE,
                       "It has %d fields, and an edge is FROM TO [WEIGHT]. Name the columns in a "
                       "header row, save a matrix as Matrix Market, and send the file with curl "
                       "--data-binary.",
                       count);
    if (row->has_doubtful_ids)
        return fv_fail(error, FV_UNUSABLE,
                       "The row above does not tell which columns hold the vertices. Name them "
                       "source and target.");
    return !row->names_weight || count <= row->columns.count ||
           fv_fail(error, FV_UNUSABLE,
                   "It has %d fields, and the header row %d. Name every column, and write "
                   "decimals with a point.",
                   count, row->columns.count);
}

/* Its side, or 0 unless the text is as many rows of numbers as each has, and those are few. */
static int read_square(FvBytes text, uint8_t newline, double cells[][MAX_UNNAMED_COLUMNS])
{
    int rows = 0, side = 0;
    while (text.size) {
        FvFields fields;
        fv_split_fields(&fields, fv_take_graph_line(&text, newline), 0);
        if (!fields.count)
            continue;
        side = rows ? side : fields.count;
        if (fields.count != side || side > MAX_UNNAMED_COLUMNS || rows == side)
            return 0;
        for (int i = 0; i < side; i++)
            if (!fv_field_number(fields.items[i], &cells[rows][i]))
                return 0;
        rows++;
    }
    return rows == side ? side : 0;
}

/* Two rows, such as "0 1" and "1 0", are more likely edges. */
bool fv_is_adjacency_matrix(FvBytes text, uint8_t newline)
{
    double cells[MAX_UNNAMED_COLUMNS][MAX_UNNAMED_COLUMNS];
    int side = text.size < FV_KIB ? read_square(text, newline, cells) : 0;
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
