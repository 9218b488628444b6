#include "codec/graph/columns.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 32 };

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
