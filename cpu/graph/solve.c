/* Carries out passes. The threads take runs of items as they come free, and a small pass stays on
 * the calling thread, so a round of a long chain costs no more than its few arcs. */
#include "cpu/graph/rules.h"

#include "cpu/graph/stages.h"
#include "graph/rules/all.h"

enum { AHEAD = 6 };

typedef struct {
    const FvProblem *problem;
    const FvGraphPlan *plan;
    FvTotals *totals;
} Pass;

/* What follows is inlined for each pass, and its rules into that. */
FV_RULE uint32_t item_at(const FvGraphPlan *plan, int index)
{
    return plan->listed ? plan->list[index] : (uint32_t)index;
}

FV_RULE void each(Worker w, const FvTile *tile, void (*rule)(Worker, uint32_t))
{
    for (int i = tile->left, end = i + tile->width; i < end; i++)
        rule(w, item_at(w.plan, i));
}

FV_RULE uint64_t fold_row(Worker w, Visit visit, uint64_t (*rule)(Worker, Visit, Arc), FvFold fold,
                          bool of_pixels)
{
    const FvGraph *graph = &w.problem->graph;
    uint64_t value = empty_fold(fold);
    Row row = row_of(graph, visit.vertex, visit.inward);
    for (uint32_t at = row.first; at < row.end && !(fold == FV_ANY && value); at++) {
        Arc arc = of_pixels ? pixel_arc(&graph->grid, visit.vertex, at)
                            : stored_arc(graph, visit.inward, at);
        if (!of_pixels || arc.target != FV_NO_VERTEX)
            value = folded(fold, value, rule(w, visit, arc));
    }
    return value;
}

/* A list leads all over memory, and each atomic would otherwise wait for the misses before it. */
FV_RULE void prefetch_rows(Worker w, int index, int end)
{
    const FvCsr *rows = &w.problem->graph.out;
    if (!w.plan->listed || !rows->offsets || w.problem->query.algorithm == FV_SCC ||
        index + 2 * AHEAD >= end)
        return;
    __builtin_prefetch(&rows->offsets[w.plan->list[index + 2 * AHEAD]]);
    uint32_t first = rows->offsets[w.plan->list[index + AHEAD]];
    __builtin_prefetch(&rows->targets[first]);
    if (rows->weights)
        __builtin_prefetch(&rows->weights[first]);
}

FV_RULE void walk(Worker w, const FvTile *tile, bool (*begin)(Worker, Visit *),
                  uint64_t (*rule)(Worker, Visit, Arc), void (*finish)(Worker, Visit, uint64_t),
                  FvFold fold)
{
    for (int i = tile->left, end = i + tile->width; i < end; i++) {
        prefetch_rows(w, i, end);
        Visit visit = {item_at(w.plan, i), false, 0};
        if (begin(w, &visit))
            finish(w, visit,
                   w.problem->graph.grid.width ? fold_row(w, visit, rule, fold, true)
                                               : fold_row(w, visit, rule, fold, false));
    }
}

#define EACH(name, rule)     \
    case FV_PASS_##name:     \
        each(w, tile, rule); \
        break;
#define WALK(name, ...)             \
    case FV_PASS_##name:            \
        walk(w, tile, __VA_ARGS__); \
        break;

static void visit_run(const void *context, FvTile *tile)
{
    const Pass *pass = context;
    FvTotals totals = fv_no_totals();
    Outbox outbox;
    outbox.list = pass->plan->only_counts ? NULL : pass->plan->next_list;
    outbox.list_size = &pass->totals->pushed;
    outbox.count = 0;
    /* Copies, which the compiler can see that no rule writes to. */
    const FvProblem problem = *pass->problem;
    const FvGraphPlan plan = *pass->plan;
    Worker w = {&problem, &plan, &totals, &outbox};
    switch (plan.pass) {
        FV_PASSES(EACH, WALK)
    default:
        break;
    }
    flush(&outbox);
    share_totals(pass->totals, &totals);
}

void fv_cpu_solve(FvStream *s, const FvProblem *problem, FvGraphPlan *plan)
{
    uint32_t cost = FV_CLAMP(problem->graph.max_degree, 2, 256);
    for (FvTotals totals = fv_no_totals(); plan->pass != FV_PASS_DONE; totals = fv_no_totals()) {
        Pass pass = {problem, plan, &totals};
        if (!fv_for_tiles(s, item_tiling(plan->items, cost), visit_run, &pass))
            return;
        plan_next(problem, plan, &totals);
    }
}
