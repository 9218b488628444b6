#include "cpu/graph/stages.h"

#include "cpu/graph/rules.h"

#include "graph/rules/array_ops.h"

typedef struct {
    FvArrayOp op;
    const FvGraphArrays *arrays;
    FvTotals *totals;
} ArrayOp;

#define FOR_RUN(name, call)                    \
    case FV_ARRAY_##name:                      \
        for (uint32_t i = first; i < end; i++) \
            (call);                            \
        break;
#define DO(name, rule) FOR_RUN(name, rule(&arrays, i))
#define TOTAL(name, rule) FOR_RUN(name, rule(&arrays, &totals, i))

static void do_run(const void *context, FvTile *tile)
{
    const ArrayOp *job = context;
    const FvGraphArrays arrays = *job->arrays;
    uint32_t first = (uint32_t)tile->left, end = first + (uint32_t)tile->width;
    FvTotals totals = fv_no_totals();
    switch (job->op) {
        FV_ARRAY_OPS(DO, TOTAL)
    }
    if (job->totals)
        share_totals(job->totals, &totals);
}

static void run_array_op(FvStream *s, FvArrayOp op, const FvGraphArrays *arrays, uint32_t count,
                         FvTotals *totals)
{
    fv_for_tiles(s, item_tiling(count, 1), do_run, &(ArrayOp){op, arrays, totals});
}

/* On one thread: each vertex waits for its lesser neighbors, and threads could not tell each other
 * of a color in less time than it takes to find the next. A vertex's own number marks a color. */
static void first_fit(FvStream *s, const FvProblem *problem)
{
    const FvGraph *graph = &problem->graph;
    const uint32_t *offsets = graph->out.offsets, *targets = graph->out.targets;
    size_t size = ((size_t)FV_MIN(graph->max_degree, (uint32_t)sqrt(graph->arcs) + 1) + 1) * 4;
    uint32_t *colors = problem->labels, *barred_for = fv_stream_alloc(s, size);
    if (!barred_for)
        return;
    memset(barred_for, 0xff, size);
    for (uint32_t v = 0; v < graph->vertices && (v % 4096 || fv_stream_alive(s)); v++) {
        for (uint32_t at = offsets[v], end = offsets[v + 1]; at < end && targets[at] < v; at++)
            barred_for[colors[targets[at]]] = v;
        uint32_t color = 0;
        while (barred_for[color] == v)
            color++;
        colors[v] = color;
    }
    fv_stream_free(s, barred_for);
}

const FvGraphStages fv_cpu_graph_stages = {
    .array_op = run_array_op,
    .sort_digit = fv_cpu_sort_digit,
    .digit_bits = FV_CPU_DIGIT_BITS,
    .solve = fv_cpu_solve,
    .first_fit = first_fit,
};
