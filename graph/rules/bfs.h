/* Breadth-first search. `labels` holds the levels. The frontier pushes outward while it is small;
 * once it has a good share of the unexplored arcs, the unreached vertices look for it instead, and
 * each stops at its first find (Beamer's direction-optimizing search). That takes a sweep, so the
 * data-driven strategy only pushes. */
#pragma once

#include "graph/rules/base.h"

FV_RULE void bfs_enter(Worker w, uint32_t vertex)
{
    const FvGraph *graph = &w.problem->graph;
    if (graph->max_degree > EVEN_DEGREE)
        w.totals->sum += degree_of(graph, vertex, false);
    push(w.outbox, vertex);
}

FV_RULE void bfs_clear(Worker w, uint32_t vertex)
{
    bool is_source = vertex == w.problem->query.source;
    w.problem->labels[vertex] = is_source ? 0 : FV_NO_VERTEX;
    if (is_source)
        bfs_enter(w, vertex);
}

FV_RULE bool bfs_is_frontier(Worker w, Visit *visit)
{
    return w.plan->listed || load_relaxed(&w.problem->labels[visit->vertex]) == w.plan->turn;
}

FV_RULE uint64_t bfs_claim(Worker w, Visit visit, Arc arc)
{
    (void)visit;
    uint32_t *level = &w.problem->labels[arc.target];
    if (load_relaxed(level) == FV_NO_VERTEX &&
        compare_and_swap(level, FV_NO_VERTEX, w.plan->turn + 1) == FV_NO_VERTEX)
        bfs_enter(w, arc.target);
    return 0;
}

FV_RULE bool bfs_is_unreached(Worker w, Visit *visit)
{
    visit->inward = true;
    return load_relaxed(&w.problem->labels[visit->vertex]) == FV_NO_VERTEX;
}

FV_RULE uint64_t bfs_meets_frontier(Worker w, Visit visit, Arc arc)
{
    (void)visit;
    return load_relaxed(&w.problem->labels[arc.target]) == w.plan->turn;
}

FV_RULE void bfs_join(Worker w, Visit visit, uint64_t has_met)
{
    if (has_met) {
        store_relaxed(&w.problem->labels[visit.vertex], w.plan->turn + 1);
        bfs_enter(w, visit.vertex);
    }
}

FV_RULE void bfs_plan(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    const FvGraph *graph = &problem->graph;
    if (plan->pass == FV_PASS_START) {
        plan->bfs.unexplored_arcs = graph->arcs;
        plan->bfs.mean_degree = graph->arcs / graph->vertices;
        plan_sweep(plan, FV_PASS_BFS_CLEAR, graph->vertices);
        return;
    }
    take_list(plan, totals);
    plan->turn = plan->rounds;
    plan->count += totals->pushed;

    uint64_t frontier_arcs = graph->max_degree > EVEN_DEGREE
                                 ? totals->sum
                                 : (uint64_t)totals->pushed * plan->bfs.mean_degree;
    plan->bfs.unexplored_arcs -= frontier_arcs;
    bool pulling_pays =
        frontier_arcs > plan->bfs.unexplored_arcs / 16 && frontier_arcs > graph->vertices / 4;
    if (!totals->pushed)
        plan_done(plan);
    else if (pulling_pays && problem->query.strategy != FV_DATA)
        plan_round_as(plan, FV_PASS_BFS_PULL, graph->vertices, false);
    else
        plan_round(problem, plan, FV_PASS_BFS_PUSH, graph->vertices);
}
