#include "server/request/graph_request.h"

#include "ops/pipeline/names.h"
#include "ops/pipeline/values.h"
#include "server/common/text.h"

#include <string.h>

static const char *const formats[] = {"json", "csv", "npy", NULL};
static const char *const tables[] = {"vertices", "tree", NULL};
static const char *const truths[] = {"false", "true", NULL};
static const char *const marks[] = {"point", "comma", NULL};

#define FOR(algorithm) (1U << FV_##algorithm)
#define FOR_ALL ((1U << FV_ALGORITHMS) - 1)

const FvGraphParam fv_graph_params[] = {
    {{"source", "The id of the vertex to start from; by default the smallest",
      .presence = FV_OPTIONAL},
     FOR(BFS) | FOR(SSSP),
     .is_id = true},
    {FV_FLAG(FvGraphRequest, directed, true, "False lets every edge run both ways"),
     .algorithms = FOR_ALL},
    {FV_FLAG(FvGraphRequest, weighted, true, "False gives every edge the weight 1"),
     .algorithms = FOR(SSSP) | FOR(PAGERANK) | FOR(MST)},
    {FV_REAL(FvGraphRequest, damping, 0.85, 0, 1, "The chance of following an edge, not jumping"),
     .algorithms = FOR(PAGERANK)},
    {FV_REAL(FvGraphRequest, tolerance, 1e-10, 1e-15, 1,
             "It stops once a round moves the ranks by less than this in all"),
     .algorithms = FOR(PAGERANK)},
    {FV_INTEGER(FvGraphRequest, iterations, 1000, 1, 100000, "The most rounds"),
     .algorithms = FOR(PAGERANK)},
    {FV_CHOICE(FvGraphRequest, strategy, FV_AUTO, fv_strategy_names,
               "topology visits every vertex in every round, and data keeps worklists"),
     .algorithms = FOR_ALL},
    {FV_CHOICE(FvGraphRequest, format, FV_TABLE_JSON, formats, "Of the reply"),
     .algorithms = FOR_ALL},
    {FV_CHOICE(FvGraphRequest, table, FV_OF_VERTICES, tables, "Which one a CSV or NPY reply holds"),
     .algorithms = FOR(MST)},
    {FV_FLAG(FvGraphRequest, values, true, "False gives the summary alone"), .algorithms = FOR_ALL},
    {FV_OPTIONAL_CHOICE(FvGraphRequest, header, truths,
                        "Whether an edge list's first row is a header, where the text cannot tell"),
     .algorithms = FOR_ALL},
    {FV_OPTIONAL_CHOICE(FvGraphRequest, names, truths,
                        "Whether an edge list's ids are text; by default its first lines tell"),
     .algorithms = FOR_ALL},
    {FV_OPTIONAL_CHOICE(FvGraphRequest, decimal, marks,
                        "The weights' decimal mark, where the text cannot tell"),
     .algorithms = FOR(SSSP) | FOR(PAGERANK) | FOR(MST)},
};
const int fv_graph_param_count = FV_COUNT(fv_graph_params);

const char *const fv_graph_summaries[FV_ALGORITHMS] = {
    [FV_BFS] = "Counts the hops from the source to each vertex",
    [FV_SSSP] = "Finds the shortest distance from the source to each vertex",
    [FV_COMPONENTS] = "Numbers the connected components, ignoring direction",
    [FV_SCC] = "Numbers the strongly connected components",
    [FV_COLOR] = "Colors the vertices so that neighbors differ",
    [FV_PAGERANK] = "Ranks the vertices by a random walk",
    [FV_MST] = "Finds a minimum spanning forest, ignoring direction",
};

static const FvGraphParam *find_param(FvAlgorithm algorithm, FvNames *names)
{
    for (int i = 0; i < fv_graph_param_count; i++)
        if (fv_graph_params[i].algorithms >> algorithm & 1 &&
            fv_names_offer(names, fv_graph_params[i].param.name))
            return &fv_graph_params[i];
    return NULL;
}

static bool takes(FvAlgorithm algorithm, const char *name)
{
    return find_param(algorithm, &(FvNames){.typed = name}) != NULL;
}

static bool parse_algorithm(FvGraphRequest *request, const char *path, FvError *error)
{
    char name[64] = "";
    fv_append(name, sizeof name, "%s", path);
    size_t length = strlen(name);
    if (length && name[length - 1] == '/')
        name[length - 1] = '\0';
    FvNames names = {.typed = name};
    for (request->algorithm = 0; request->algorithm < FV_ALGORITHMS; request->algorithm++)
        if (fv_names_offer(&names, fv_algorithm_names[request->algorithm]))
            return true;
    return fv_fail(error, FV_BAD_REQUEST, "The algorithm must be one of %s, not \"%s\".%s%s",
                   names.all, name,
                   strchr(name, ':') ? " Parameters go in the query, as in bfs?source=1." : "",
                   fv_names_hint(&names));
}

/* Whether it is a number or a name shows only in the file. */
static bool parse_source(FvGraphRequest *request, const char *text, FvError *error)
{
    fv_append(request->source, sizeof request->source, "%s", text);
    return (*text && strlen(text) < sizeof request->source) ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "source",
                             "source must be a vertex's id, of 1 to %d bytes.", FV_LONGEST_NAME);
}

static bool parse_argument(FvGraphRequest *request, FvArgument argument, unsigned *given,
                           FvError *error)
{
    FvNames names = {.typed = argument.key};
    const FvGraphParam *row = find_param(request->algorithm, &names);
    if (!row)
        return fv_fail_parameter(
            error, FV_BAD_REQUEST, argument.key, "%s has no parameter '%.40s'. It takes %s.%s",
            fv_algorithm_names[request->algorithm], argument.key, names.all, fv_names_hint(&names));
    unsigned bit = 1U << (row - fv_graph_params);
    if (*given & bit)
        return fv_fail_parameter(error, FV_BAD_REQUEST, row->param.name,
                                 "The query gives '%s' twice.", row->param.name);
    *given |= bit;
    void *field = (char *)request + row->param.offset;
    /* Only a list's text is written to, and there is none. */
    return row->is_id ? parse_source(request, argument.value, error)
                      : fv_value_parse(&row->param, (char *)argument.value, field, error);
}

static FvWeightUse weight_use(const FvGraphRequest *request)
{
    if (!request->weighted || !takes(request->algorithm, "weighted"))
        return FV_WEIGHTS_UNUSED;
    return request->algorithm == FV_MST ? FV_WEIGHTS_ANY : FV_WEIGHTS_NOT_NEGATIVE;
}

static FvYesNo yes_or_no(int choice)
{
    return choice == FV_ABSENT ? FV_UNSPECIFIED : choice ? FV_YES : FV_NO;
}

bool fv_graph_request_parse(FvGraphRequest *request, const char *algorithm, const FvQuery *query,
                            const FvSettings *settings, FvError *error)
{
    if (!parse_algorithm(request, algorithm, error))
        return false;
    for (int i = 0; i < fv_graph_param_count; i++)
        if (!fv_graph_params[i].is_id)
            fv_value_preset(&fv_graph_params[i].param,
                            (char *)request + fv_graph_params[i].param.offset);
    unsigned given = 0;
    for (int i = 0; i < query->count; i++)
        if (!parse_argument(request, query->items[i], &given, error))
            return false;
    request->read = (FvGraphReadOptions){
        .max_vertices = settings->max_vertices,
        .max_edges = settings->max_edges,
        .max_unzipped = settings->max_unzipped,
        .weights = weight_use(request),
        .has_header = yes_or_no(request->header),
        .has_names = yes_or_no(request->names),
        .decimal = (char)(request->decimal == FV_ABSENT ? 0 : ".,"[request->decimal]),
    };
    return request->values || request->format == FV_TABLE_JSON ||
           fv_fail_parameter(error, FV_BAD_REQUEST, "values",
                             "values=false leaves no table for format=%s. Drop one of the two.",
                             formats[request->format]);
}
