#include "server/reply/graph_reply.h"

#include "codec/text/decimal.h"
#include "server/common/text.h"

#include <jansson.h>
#include <string.h>

enum { SUMMARY_ROOM = 512 + 3 * FV_LONGEST_NAME };

static const char *truth(bool value)
{
    return value ? "true" : "false";
}

/* In ASCII, since the summary may go into a header. */
static bool append_source(char *text, size_t size, const FvGraphAnswer *answer)
{
    json_t *id = answer->names ? json_string(answer->names->names[answer->source])
                               : json_integer((json_int_t)answer->source);
    size_t length = strlen(text);
    size_t added =
        json_dumpb(id, text + length, size - length, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(id);
    return added > 0;
}

/* Not by jansson, which would cut a weight to fewer digits than the values have. */
char *fv_graph_summary(const FvGraphRequest *request, const FvGraphAnswer *answer)
{
    const FvGraphResult *result = &answer->result;
    FvStrategy strategy = result->strategy;
    if (strategy == FV_AUTO)
        strategy = result->data_rounds > result->topology_rounds ? FV_DATA : FV_TOPOLOGY;
    char text[SUMMARY_ROOM] = "", weight[FV_DOUBLE_CHARS + 1];
    fv_append(text, sizeof text,
              "{\"algorithm\":\"%s\",\"vertices\":%u,\"edges\":%zu,\"directed\":%s,\"weighted\":%s,"
              "\"strategy\":\"%s\",\"rounds\":%u,\"topology_rounds\":%u,\"data_rounds\":%u,",
              fv_algorithm_names[request->algorithm], answer->vertices, answer->edges,
              truth(answer->list.directed), truth(answer->list.weights),
              fv_strategy_names[strategy], result->rounds, result->topology_rounds,
              result->data_rounds);
    switch (request->algorithm) {
    case FV_BFS:
    case FV_SSSP:
        fv_append(text, sizeof text, "\"source\":");
        if (!append_source(text, sizeof text, answer))
            return NULL;
        fv_append(text, sizeof text, ",\"reached\":%u}", result->count);
        break;
    case FV_PAGERANK:
        fv_append(text, sizeof text, "\"converged\":%s}", truth(result->converged));
        break;
    case FV_MST:
        *fv_print_double(weight, result->weight) = '\0';
        fv_append(text, sizeof text, "\"count\":%u,\"weight\":%s}", result->count, weight);
        break;
    default:
        fv_append(text, sizeof text, "\"count\":%u}", result->count);
    }
    return strdup(text);
}

static int digits_of(uint64_t number)
{
    char text[FV_DOUBLE_CHARS];
    return (int)(fv_print_integer(text, (int64_t)number) - text);
}

/* With `vertices`, the ids of those: the ends of some of the file's edges. */
static FvColumn id_column(const char *name, const FvGraphAnswer *answer, const int32_t *vertices)
{
    const FvVertexNames *names = answer->names;
    size_t name_bytes = !names ? 0 : vertices ? answer->name_bytes : names->max_bytes;
    return (FvColumn){name,  answer->ids.data, vertices, digits_of(answer->list.highest_id),
                      names, name_bytes};
}

static FvColumn value_column(const FvGraphAnswer *answer)
{
    FvImage values = answer->result.values;
    if (values.type == FV_I32)
        return (FvColumn){"value", .wholes = values.data, .width = digits_of(answer->vertices)};
    return (FvColumn){"value", .reals = values.data};
}

static FvColumnTable tree_table(const FvGraphAnswer *answer)
{
    const FvGraphResult *result = &answer->result;
    return (FvColumnTable){{id_column("from", answer, result->tree_from.data),
                            id_column("to", answer, result->tree_to.data),
                            {"weight", .reals = result->tree_weights.data}},
                           3,
                           (size_t)result->tree_from.width};
}

/* The reply's tables, in the order of JSON's keys. Returns how many there are. */
static int list_tables(FvColumnTable tables[3], const FvGraphRequest *request,
                       const FvGraphAnswer *answer)
{
    FvColumn ids = id_column("id", answer, NULL), values = value_column(answer);
    if (request->format != FV_TABLE_JSON) {
        tables[0] = request->table == FV_OF_TREE
                        ? tree_table(answer)
                        : (FvColumnTable){{ids, values}, 2, answer->vertices};
        return 1;
    }
    tables[0] = (FvColumnTable){{ids}, 1, answer->vertices};
    tables[1] = (FvColumnTable){{values}, 1, answer->vertices};
    tables[2] = tree_table(answer);
    return !request->values ? 0 : request->algorithm == FV_MST ? 3 : 2;
}

size_t fv_graph_reply_bytes(const FvGraphRequest *request, const FvGraphAnswer *answer)
{
    FvColumnTable tables[3];
    size_t bytes = 2 * (size_t)SUMMARY_ROOM;
    for (int i = 0, count = list_tables(tables, request, answer); i < count; i++)
        bytes += fv_column_table_bytes(&tables[i], request->format);
    return bytes;
}

char *fv_graph_reply_write(char *at, const FvGraphRequest *request, const FvGraphAnswer *answer,
                           const char *summary)
{
    static const char *const keys[] = {",\"ids\":", ",\"values\":", ",\"tree\":"};
    FvColumnTable tables[3];
    int count = list_tables(tables, request, answer);
    if (request->format != FV_TABLE_JSON)
        return fv_column_table_write(at, tables, request->format);
    at = stpcpy(at, summary) - strlen("}");
    for (int i = 0; i < count; i++)
        at = fv_column_table_write(stpcpy(at, keys[i]), &tables[i], FV_TABLE_JSON);
    return stpcpy(at, "}\n");
}

const char *fv_graph_media_type(const FvGraphRequest *request)
{
    if (request->format == FV_TABLE_NPY)
        return fv_format_media_type(FV_FORMAT_NPY);
    return request->format == FV_TABLE_CSV ? "text/csv" : "application/json";
}
