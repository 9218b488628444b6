/* Times the graph engine, and prints a row for each graph and algorithm:
 *
 *     bench-graphs MODULE|cpu [scale=22] [side=2048] [runs=3] [only=NAME,...] [out=FOLDER]
 *     bench-graphs MODULE|cpu memory=100000000
 *
 * `only` takes algorithms, graphs and strategies, to leave out the rest of their kind. `out` gets
 * the rows of each graph and the answers, for bench/run-graphs to give to the serial baselines.
 * Times are the host's, in milliseconds, and the least of the runs: from edges in host memory to a
 * graph, and from the graph to an answer in the back end's memory. */
#include "backend/open.h"
#include "bench/graphs/generate.h"
#include "core/clock.h"
#include "cpu/runtime/cpu.h"
#include "graph/arrays.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RMAT_EDGES_A_VERTEX = 16 };

enum { RMAT, ROADS, CHAIN, STAR };
static const char *const graph_names[] = {"rmat", "roads", "chain", "star", NULL};
static const double long_run_seconds = 0.1; /* one of these is not repeated */

static char **arguments;
static FvStream *stream;
static FvError error;

static const char *option(const char *name, const char *otherwise)
{
    for (char **word = arguments; *word; word++)
        if (strncmp(*word, name, strlen(name)) == 0 && (*word)[strlen(name)] == '=')
            return *word + strlen(name) + 1;
    return otherwise;
}

static long number(const char *name, const char *otherwise)
{
    return strtol(option(name, otherwise), NULL, 10);
}

static bool is_wanted(const char *const *names, int index)
{
    const char *only = option("only", "");
    bool names_any = false;
    for (const char *const *name = names; *name; name++)
        names_any |= strstr(only, *name) != NULL;
    return !names_any || (names[index] && strstr(only, names[index]));
}

static void stop_if_failed(void)
{
    if (fv_failed(&error)) {
        fprintf(stderr, "%s\n", error.detail);
        exit(EXIT_FAILURE);
    }
}

static void save(FvExec *x, const char *graph, const char *owner, const char *part, FvImage row)
{
    if (!option("out", NULL))
        return;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.%s.%s", option("out", NULL), graph, owner, part);
    void *host = fv_pool_alloc(x->device->host_pool, fv_image_bytes(row) + 1);
    FILE *file = host ? fopen(path, "wb") : NULL;
    if (file)
        fv_download(x, host, row);
    if (!file || !fv_wait(x) || !fwrite(host, fv_image_bytes(row), 1, file) || fclose(file))
        fv_fail(&error, FV_INTERNAL, "Cannot write %s.", path);
    fv_pool_free(x->device->host_pool, host);
    stop_if_failed();
}

static void save_rows(FvExec *x, const char *name, const FvGraph *graph)
{
    const char *way = graph->symmetric ? "undirected" : "directed";
    save(x, name, way, "offsets", fv_array_row(graph->out.offsets, graph->vertices + 1, FV_I32));
    save(x, name, way, "targets", fv_array_row(graph->out.targets, graph->arcs, FV_I32));
    if (graph->weighted)
        save(x, name, way, "weights", fv_array_row(graph->out.weights, graph->arcs, FV_F64));
}

/* The plain serial method, which SciPy lacks. */
static void first_fit(uint32_t *colors, uint32_t *barred_for, const FvCsr *rows, uint32_t vertices)
{
    const uint32_t *offsets = rows->offsets, *targets = rows->targets;
    for (uint32_t v = 0; v < vertices; v++) {
        for (uint32_t at = offsets[v], end = offsets[v + 1]; at < end && targets[at] < v; at++)
            barred_for[colors[targets[at]]] = v + 1;
        uint32_t color = 0;
        while (barred_for[color] == v + 1)
            color++;
        colors[v] = color;
    }
}

static double time_first_fit(FvExec *x, const char *name, const FvGraph *graph)
{
    uint32_t vertices = graph->vertices;
    FvScope scope = fv_scope(x);
    uint32_t *offsets = fv_host_scratch(x, ((size_t)vertices + 1) * sizeof *offsets);
    uint32_t *targets = fv_host_scratch(x, graph->arcs * sizeof *targets);
    uint32_t *colors = fv_host_scratch(x, vertices * sizeof *colors);
    uint32_t *barred_for = fv_host_scratch(x, ((size_t)graph->max_degree + 1) * sizeof *barred_for);
    fv_download(x, offsets, fv_array_row(graph->out.offsets, vertices + 1, FV_I32));
    fv_download(x, targets, fv_array_row(graph->out.targets, graph->arcs, FV_I32));
    fv_wait(x);
    stop_if_failed();

    double seconds = INFINITY;
    for (int runs = 0; runs < 2; runs++) {
        memset(barred_for, 0, ((size_t)graph->max_degree + 1) * sizeof *barred_for);
        double began = fv_now();
        first_fit(colors, barred_for, &(FvCsr){offsets, targets, NULL}, vertices);
        seconds = fmin(seconds, fv_now() - began);
    }
    save(x, name, "color", "serial", fv_upload(x, fv_array_row(colors, vertices, FV_I32)));
    fv_scope_end(x, scope);
    return seconds;
}

static bool goes_on(long runs, double least)
{
    stop_if_failed();
    return runs < number("runs", "3") && (!runs || least < long_run_seconds);
}

static void time_strategy(FvExec *x, const char *name, const FvGraph *graph, FvGraphQuery query)
{
    FvScope scope = fv_scope(x);
    FvGraphResult result = {0};
    double least = INFINITY;
    for (long runs = 0; goes_on(runs, least); runs++) {
        fv_scope_end(x, scope);
        double began = fv_now();
        result = fv_graph_run(x, graph, &query);
        fv_wait(x);
        least = fmin(least, fv_now() - began);
    }
    const char *algorithm = fv_algorithm_names[query.algorithm];
    const char *strategy = fv_strategy_names[query.strategy];
    printf(" %s=%.3f %s_rounds=%u+%u", strategy, least * 1e3, strategy, result.topology_rounds,
           result.data_rounds);
    if (query.strategy == FV_AUTO)
        printf(" count=%u", result.count);
    save(x, name, algorithm, strategy,
         query.algorithm == FV_MST ? result.tree_weights : result.values);
    fv_scope_end(x, scope);
}

/* Direction counts only where it is the point, and weights only for sssp and mst. */
static void time_algorithm(const char *name, FvEdgeList list, FvAlgorithm algorithm)
{
    list.directed = algorithm == FV_SCC || algorithm == FV_PAGERANK;
    list.weights = algorithm == FV_PAGERANK ? NULL : list.weights;
    FvExec x;
    fv_exec_begin(&x, stream, NULL, SIZE_MAX, &error);
    FvScope scope = fv_scope(&x);
    FvGraph graph = {0};
    double least = INFINITY;
    for (long runs = 0; goes_on(runs, least); runs++) {
        fv_scope_end(&x, scope);
        double began = fv_now();
        graph = fv_graph_build(&x, &list, algorithm);
        least = fmin(least, fv_now() - began);
    }
    FvGraphQuery query = {algorithm, .source = *(const uint32_t *)list.from, .damping = 0.85};
    printf("graph=%s algorithm=%s vertices=%u edges=%zu source=%u build=%.3f", name,
           fv_algorithm_names[algorithm], graph.vertices, graph.edges, query.source, least * 1e3);
    for (query.strategy = FV_AUTO; query.strategy < FV_STRATEGIES; query.strategy++)
        if (is_wanted(fv_strategy_names, query.strategy))
            time_strategy(&x, name, &graph, query);
    if (algorithm == FV_SSSP || algorithm == FV_SCC || algorithm == FV_PAGERANK)
        save_rows(&x, name, &graph);
    if (algorithm == FV_COLOR)
        printf(" serial=%.3f", time_first_fit(&x, name, &graph) * 1e3);
    putchar('\n');
    fv_exec_end(&x);
}

static FvEdgeList generate(FvPool *pool, int graph)
{
    int scale = (int)number("scale", "22");
    uint32_t side = (uint32_t)number("side", "2048");
    switch (graph) {
    case RMAT:
        return generate_rmat(pool, scale, (size_t)RMAT_EDGES_A_VERTEX << scale);
    case ROADS:
        return generate_roads(pool, side);
    case CHAIN:
        return generate_chain(pool, 16 * side);
    default:
        return generate_star(pool, side * side / 4);
    }
}

static void time_graphs(FvPool *pool)
{
    for (int i = 0; graph_names[i]; i++) {
        if (!is_wanted(graph_names, i))
            continue;
        FvEdgeList list = generate(pool, i);
        for (FvAlgorithm algorithm = FV_BFS; algorithm < FV_ALGORITHMS; algorithm++)
            if (is_wanted(fv_algorithm_names, algorithm))
                time_algorithm(graph_names[i], list, algorithm);
        free_edge_list(pool, &list);
    }
}

static size_t build_and_run(FvExec *x, const FvEdgeList *list, FvAlgorithm algorithm)
{
    FvGraph graph = fv_graph_build(x, list, algorithm);
    fv_graph_run(x, &graph, &(FvGraphQuery){algorithm, .damping = 0.85});
    fv_exec_end(x);
    stop_if_failed();
    return x->cost.device_bytes;
}

/* The costliest kind of list: weighted, undirected but for scc, and with ids that have to be
 * sorted. */
static void measure_memory(FvPool *pool, size_t edges)
{
    int scale = 1;
    while ((size_t)RMAT_EDGES_A_VERTEX << scale < edges)
        scale++;
    FvEdgeList list = generate_rmat(pool, scale, edges);
    spread_ids(pool, &list);
    for (FvAlgorithm algorithm = FV_BFS; algorithm < FV_ALGORITHMS; algorithm++) {
        list.directed = algorithm == FV_SCC;
        FvExec x;
        fv_exec_begin_dry(&x, stream->device, SIZE_MAX, &error);
        size_t planned = build_and_run(&x, &list, algorithm);
        double began = fv_now();
        fv_exec_begin(&x, stream, NULL, SIZE_MAX, &error);
        size_t peak = build_and_run(&x, &list, algorithm);
        printf("algorithm=%s edges=%zu planned=%zu peak=%zu total=%.1f\n",
               fv_algorithm_names[algorithm], edges, planned, peak, (fv_now() - began) * 1e3);
    }
    free_edge_list(pool, &list);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fprintf(stderr, "usage: bench-graphs MODULE|cpu [NAME=VALUE...]\n");
        return EXIT_FAILURE;
    }
    arguments = argv + 2;
    setlinebuf(stdout);
    const FvBackend *backend =
        strcmp(argv[1], "cpu") == 0 ? fv_cpu_backend() : fv_backend_load(argv[1], &error);
    stop_if_failed();
    size_t edges = (size_t)number("memory", "0");
    FvDeviceOptions options = {.memory_limit = edges ? (size_t)number("limit", "8000000000") : 0};
    FvDevice *device = fv_device_open(backend, &options, 16 * FV_GIB, &error);
    stop_if_failed();
    stream = fv_stream_open(device, false, &error);
    stop_if_failed();

    FvDeviceInfo info;
    backend->describe(device, &info);
    printf("# %s\n", info.name);
    if (edges)
        measure_memory(device->host_pool, edges);
    else
        time_graphs(device->host_pool);
    fv_stream_close(stream);
    fv_device_close(device);
    return EXIT_SUCCESS;
}
