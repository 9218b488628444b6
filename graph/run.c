/* Gives each algorithm its arrays, has the back end solve it, and puts what it leaves in order. */
#include "graph/arrays.h"

#include <math.h>

const char *const fv_algorithm_names[] = {"bfs",   "sssp",     "components", "scc",
                                          "color", "pagerank", "mst",        NULL};
const char *const fv_strategy_names[] = {"auto", "topology", "data", NULL};

typedef struct {
    FvExec *x;
    uint32_t vertices;
    FvProblem problem;
    FvGraphPlan plan;
    FvGraphResult result;
    void *scratch[8];
    int scratch_count;
} Run;

#define SCRATCH(run, type, count) ((type *)scratch(run, count, sizeof(type)))

/* Lasts only while the back end solves. */
static void *scratch(Run *run, size_t count, size_t size)
{
    return run->scratch[run->scratch_count++] = fv_new_array(run->x, count, size);
}

static void release_scratch(Run *run)
{
    while (run->scratch_count)
        fv_release_array(run->x, run->scratch[--run->scratch_count]);
}

static bool enqueue(Run *run, double sweeps)
{
    const FvGraph *graph = &run->problem.graph;
    double work = sweeps * ((double)graph->arcs + graph->vertices) * FV_GRAPH_STEP;
    return fv_enqueue(run->x, work, (graph->grid.width ? 0 : graph->arcs) + FV_MIB);
}

/* `sweeps` is about how often it goes over the whole graph. */
static void solve(Run *run, size_t items, double sweeps)
{
    run->plan.only_counts = run->problem.query.strategy == FV_TOPOLOGY;
    if (!run->plan.only_counts) {
        run->plan.list = SCRATCH(run, uint32_t, items);
        run->plan.next_list = SCRATCH(run, uint32_t, items);
    }
    if (enqueue(run, sweeps))
        run->x->device->backend->graph->solve(run->x->stream, &run->problem, &run->plan);
    release_scratch(run);
    run->result.count = run->plan.count;
}

static void make_labels(Run *run)
{
    run->problem.labels = FV_NEW_ARRAY(run->x, uint32_t, run->vertices);
    run->result.values = fv_array_row(run->problem.labels, run->vertices, FV_I32);
}

/* Each label is a vertex that has it, and becomes the position of the least such vertex. */
static void number_labels(Run *run, bool are_least)
{
    FvGraphArrays a = {.labels = run->problem.labels};
    a.positions = SCRATCH(run, uint32_t, run->vertices + 1);
    if (!are_least) {
        a.numbers = SCRATCH(run, uint32_t, run->vertices);
        fv_array_op(run->x, FV_ARRAY_LEAD_SELF, &a, run->vertices);
        fv_array_op(run->x, FV_ARRAY_CLAIM_LEAD, &a, run->vertices);
    }
    fv_array_op(run->x, FV_ARRAY_MARK_LEADER, &a, run->vertices);
    run->result.count = fv_count_marks(run->x, a.positions, run->vertices, run->vertices);
    fv_array_op(run->x, FV_ARRAY_NUMBER_LABEL, &a, run->vertices);
    release_scratch(run);
}

static void run_bfs(Run *run)
{
    make_labels(run);
    solve(run, run->vertices, 1);
}

static void run_sssp(Run *run)
{
    FvProblem *p = &run->problem;
    p->offers[0] = FV_NEW_ARRAY(run->x, uint64_t, run->vertices);
    p->offers[1] = SCRATCH(run, uint64_t, run->vertices);
    p->labels = SCRATCH(run, uint32_t, run->vertices);
    if (p->query.has_target) {
        p->sssp.turns = SCRATCH(run, uint32_t, run->vertices);
        p->sssp.route = FV_NEW_ARRAY(run->x, uint32_t, run->vertices);
    }
    solve(run, run->vertices, 4);
    run->result.values = fv_array_row(p->offers[0], run->vertices, FV_F64);
    if (p->query.has_target) {
        uint32_t size = run->x->stream ? run->plan.sssp.route_size : run->vertices;
        run->result.route = fv_array_row(p->sssp.route, size, FV_I32);
        run->result.weight = run->plan.sssp.goal;
    }
}

static void run_components(Run *run)
{
    run->problem.query.algorithm = FV_COMPONENTS;
    make_labels(run);
    run->problem.parents = SCRATCH(run, uint32_t, run->vertices);
    solve(run, run->vertices, 1);
    number_labels(run, true);
}

static void run_scc(Run *run)
{
    FvProblem *p = &run->problem;
    if (p->graph.symmetric) {
        run_components(run);
        return;
    }
    size_t items = 2 * (size_t)run->vertices;
    make_labels(run);
    p->offers[0] = SCRATCH(run, uint64_t, items);
    p->offers[1] = SCRATCH(run, uint64_t, items);
    p->scc.degrees = SCRATCH(run, uint32_t, items);
    solve(run, items, 4);
    number_labels(run, false);
}

static void run_color(Run *run)
{
    FvProblem *p = &run->problem;
    make_labels(run);
    uint32_t words = (uint32_t)fv_taken_before(run->vertices, p->graph.arcs);
    p->color.taken = SCRATCH(run, uint32_t, words);
    fv_array_op(run->x, FV_ARRAY_CLEAR_NUMBER, &(FvGraphArrays){.numbers = p->color.taken}, words);
    if (p->query.strategy == FV_DATA) {
        p->color.waiting = SCRATCH(run, uint32_t, run->vertices);
        solve(run, run->vertices, 2);
    } else {
        if (enqueue(run, 2))
            run->x->device->backend->graph->first_fit(run->x->stream, p);
        release_scratch(run);
        run->plan.rounds = 1;
    }
    FvGraphArrays a = {.labels = p->labels};
    run->result.count =
        (uint32_t)~fv_array_total(run->x, FV_ARRAY_NOTE_LABEL, &a, run->vertices).least + 1;
}

static void run_pagerank(Run *run)
{
    FvProblem *p = &run->problem;
    p->query.tolerance = p->query.tolerance > 0 ? p->query.tolerance : 1e-10;
    p->query.max_rounds = p->query.max_rounds > 0 ? p->query.max_rounds : 1000;
    p->rank.ranks = FV_NEW_ARRAY(run->x, double, run->vertices);
    p->rank.shares = SCRATCH(run, double, run->vertices);
    p->rank.inflows = SCRATCH(run, uint64_t, run->vertices);
    if (p->graph.weighted)
        p->rank.weights = SCRATCH(run, double, run->vertices);
    if (p->query.strategy != FV_TOPOLOGY)
        p->rank.old_shares = SCRATCH(run, double, run->vertices);
    solve(run, run->vertices, FV_MIN(p->query.max_rounds, 50));
    run->result.values = fv_array_row(p->rank.ranks, run->vertices, FV_F64);
    run->result.converged = run->plan.rank.converged;
}

/* In an order that follows from the count alone. */
static double sum_of(Run *run, FvImage weights)
{
    FvGraphArrays a = {.weights = weights.data, .key_count = (uint32_t)weights.width};
    while (a.key_count > 1) {
        a.sum_count = FV_DIV_UP(a.key_count, 64);
        a.sums = SCRATCH(run, double, a.sum_count);
        fv_array_op(run->x, FV_ARRAY_SUM_WEIGHTS, &a, a.sum_count);
        a = (FvGraphArrays){.weights = a.sums, .key_count = a.sum_count};
    }
    double sum = 0;
    if (weights.width)
        fv_download(run->x, &sum, fv_array_row(a.weights, 1, FV_F64));
    fv_wait(run->x);
    release_scratch(run);
    return sum;
}

static void list_tree(Run *run)
{
    FvExec *x = run->x;
    uint32_t size = fv_is_live(x) ? run->vertices - run->result.count : run->vertices - 1;
    FvGraphArrays a = {
        .keys = run->problem.mst.pairs,
        .payloads = FV_NEW_ARRAY(x, uint32_t, run->vertices),
        .key_count = run->vertices,
        .vertex_bits = fv_bits_for(run->vertices),
        .weight_keys = run->problem.mst.weights,
    };
    fv_array_op(x, FV_ARRAY_PACK_TREE_EDGE, &a, run->vertices);
    fv_sort_keys(x, &a, 0, 2 * a.vertex_bits);
    a.sources = FV_NEW_ARRAY(x, uint32_t, size);
    a.targets = FV_NEW_ARRAY(x, uint32_t, size);
    a.weights = FV_NEW_ARRAY(x, double, size);
    fv_array_op(x, FV_ARRAY_LIST_TREE_EDGE, &a, size);
    fv_release_array(x, a.keys);
    fv_release_array(x, a.payloads);
    fv_release_array(x, a.weight_keys);
    run->result.tree_from = fv_array_row(a.sources, size, FV_I32);
    run->result.tree_to = fv_array_row(a.targets, size, FV_I32);
    run->result.tree_weights = fv_array_row(a.weights, size, FV_F64);
    run->result.weight = sum_of(run, run->result.tree_weights);
}

static void run_mst(Run *run)
{
    FvProblem *p = &run->problem;
    if (!p->query.has_limit)
        p->query.limit = INFINITY;
    make_labels(run);
    p->parents = SCRATCH(run, uint32_t, run->vertices);
    p->mst.own_weights = SCRATCH(run, uint64_t, run->vertices);
    p->mst.weights = FV_NEW_ARRAY(run->x, uint64_t, run->vertices);
    p->mst.pairs = FV_NEW_ARRAY(run->x, uint64_t, run->vertices);
    solve(run, run->vertices, 8);
    number_labels(run, false);
    list_tree(run);
}

static bool can_run(FvExec *x, const FvGraph *graph, const FvGraphQuery *query)
{
    FvAlgorithm algorithm = query->algorithm;
    const char *name = fv_algorithm_names[algorithm];
    if ((algorithm == FV_SSSP || algorithm == FV_PAGERANK) && graph->least_weight < 0)
        return fv_fail(x->error, FV_UNUSABLE,
                       "An edge has the weight %g, and %s takes none under 0. Remove or shift the "
                       "negative weights.",
                       graph->least_weight, name);
    if (algorithm == FV_PAGERANK && graph->greatest_weight > FV_MAX_RANK_WEIGHT)
        return fv_fail(x->error, FV_UNUSABLE,
                       "An edge has the weight %g, and %s takes none over %g. Scale the weights.",
                       graph->greatest_weight, name, FV_MAX_RANK_WEIGHT);
    if (graph->vertices > FV_MAX_VERTICES)
        return fv_fail(x->error, FV_TOO_LARGE,
                       "An image can be searched up to %d pixels. Use a smaller one.",
                       FV_MAX_VERTICES);
    if (query->source >= graph->vertices || (algorithm == FV_COLOR && graph->grid.width) ||
        (query->has_target && (query->target >= graph->vertices || !graph->symmetric)))
        return fv_fail(x->error, FV_INTERNAL, "The graph does not suit this query for %s.", name);
    return true;
}

FvGraphResult fv_graph_run(FvExec *x, const FvGraph *graph, const FvGraphQuery *query)
{
    static void (*const algorithms[])(Run *) = {run_bfs,   run_sssp,     run_components, run_scc,
                                                run_color, run_pagerank, run_mst};
    bool gives_reals = query->algorithm == FV_SSSP || query->algorithm == FV_PAGERANK;
    Run run = {
        .x = x,
        .vertices = graph->vertices,
        .problem = {.graph = *graph, .query = *query},
        .result = {.values = fv_array_row(NULL, 0, gives_reals ? FV_F64 : FV_I32),
                   .converged = true},
    };
    if (graph->vertices && can_run(x, graph, query))
        algorithms[query->algorithm](&run);

    FvGraphResult *result = &run.result;
    result->rounds = run.plan.rounds;
    result->data_rounds = run.plan.data_rounds;
    result->topology_rounds = result->rounds - result->data_rounds;
    result->strategy = query->strategy;
    if (query->strategy == FV_AUTO && !(result->data_rounds && result->topology_rounds))
        result->strategy = result->data_rounds ? FV_DATA : FV_TOPOLOGY;
    return *result;
}
