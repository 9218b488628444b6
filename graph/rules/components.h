/* Connected components by union-find in `parents`, where the greater root goes under the lesser.
 * The topology-driven way hooks every edge. The data-driven way hooks two arcs of each vertex,
 * which mostly forms the largest component, and lists only the vertices outside it (as Afforest
 * does). `labels` ends up with the roots. */
#pragma once

#include "graph/rules/base.h"

/* Halves the path as it goes. Whatever a race leaves in `parents` is still an ancestor. */
FV_RULE uint32_t find_root(uint32_t *parents, uint32_t vertex)
{
    for (;;) {
        uint32_t parent = load_relaxed(&parents[vertex]);
        if (parent == vertex)
            return vertex;
        uint32_t grandparent = load_relaxed(&parents[parent]);
        if (grandparent == parent)
            return parent;
        store_relaxed(&parents[vertex], grandparent);
        vertex = grandparent;
    }
}

FV_RULE void unite(uint32_t *parents, uint32_t a, uint32_t b)
{
    a = find_root(parents, a);
    b = find_root(parents, b);
    while (a != b) {
        uint32_t greater = FV_MAX(a, b), lesser = FV_MIN(a, b);
        uint32_t parent = compare_and_swap(&parents[greater], greater, lesser);
        if (parent == greater)
            return;
        a = find_root(parents, parent);
        b = lesser;
    }
}

FV_RULE void label_root(Worker w, uint32_t vertex)
{
    w.problem->labels[vertex] = find_root(w.problem->parents, vertex);
}

/* Each vertex starts under its least neighbor. The busiest stands for the largest component. */
FV_RULE void union_seed(Worker w, uint32_t vertex)
{
    const FvGraph *graph = &w.problem->graph;
    Row row = row_of(graph, vertex, false);
    uint32_t least = row.first < row.end ? arc_of(graph, vertex, false, row.first).target : vertex;
    w.problem->parents[vertex] = FV_MIN(least, vertex);
    note_least(w.totals, (uint64_t) ~(row.end - row.first) << 32 | vertex);
}

FV_RULE void union_sample(Worker w, uint32_t vertex)
{
    const FvGraph *graph = &w.problem->graph;
    Row row = row_of(graph, vertex, false);
    if (row.first == row.end)
        return;
    uint32_t other = arc_of(graph, vertex, false, row.first + (row.end - row.first) / 2).target;
    if (other != FV_NO_VERTEX)
        unite(w.problem->parents, vertex, other);
}

FV_RULE void union_sift(Worker w, uint32_t vertex)
{
    uint32_t *parents = w.problem->parents;
    if (find_root(parents, vertex) != find_root(parents, w.plan->pivot) &&
        degree_of(&w.problem->graph, vertex, false))
        push(w.outbox, vertex);
}

FV_RULE bool union_begin(Worker w, Visit *visit)
{
    visit->carry = find_root(w.problem->parents, visit->vertex);
    return true;
}

/* In a sweep, an edge is left to its greater end. */
FV_RULE uint64_t union_hook(Worker w, Visit visit, Arc arc)
{
    if (w.plan->listed || arc.target < visit.vertex)
        unite(w.problem->parents, (uint32_t)visit.carry, arc.target);
    return 0;
}

FV_RULE void components_plan(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    uint32_t vertices = problem->graph.vertices;
    switch (plan->pass) {
    case FV_PASS_START:
        plan_sweep(plan, FV_PASS_UNION_SEED, vertices);
        break;
    case FV_PASS_UNION_SEED:
        plan->pivot = (uint32_t)totals->least;
        if (uses_list(problem, problem->graph.arcs / vertices > 8))
            plan_sweep(plan, FV_PASS_UNION_SAMPLE, vertices);
        else
            plan_round_as(plan, FV_PASS_UNION_HOOK, vertices, false);
        break;
    case FV_PASS_UNION_SAMPLE:
        plan_sweep(plan, FV_PASS_UNION_SIFT, vertices);
        break;
    case FV_PASS_UNION_SIFT:
        take_list(plan, totals);
        plan_round_as(plan, FV_PASS_UNION_HOOK, vertices, true);
        break;
    case FV_PASS_UNION_HOOK:
        plan_sweep(plan, FV_PASS_LABEL_ROOTS, vertices);
        break;
    default:
        plan_done(plan);
    }
}
