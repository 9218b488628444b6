/* The minimum spanning forest, by Boruvka's method: in each round every tree takes the lightest
 * edge that leaves it. Among equal weights the least pair of vertices wins, which makes the forest
 * unique. A vertex with no edge out of its tree never has one again, and drops out of the worklist.
 *
 * `labels` holds each vertex's root, or INLAND. A root has its tree's choice in `weights` and
 * `pairs`, and keeps it when it goes under another, so that they end up listing the forest. */
#pragma once

#include "graph/rules/components.h"

#define INLAND FV_NO_VERTEX

FV_RULE void mst_clear(Worker w, uint32_t vertex)
{
    const FvProblem *p = w.problem;
    p->labels[vertex] = p->parents[vertex] = vertex;
    p->mst.weights[vertex] = p->mst.pairs[vertex] = FV_NOTHING;
    push(w.outbox, vertex);
}

FV_RULE bool mst_is_on_border(Worker w, Visit *visit)
{
    visit->carry = load_relaxed(&w.problem->labels[visit->vertex]);
    return visit->carry != INLAND;
}

FV_RULE uint64_t mst_weight_out(Worker w, Visit visit, Arc arc)
{
    uint32_t root = load_relaxed(&w.problem->labels[arc.target]);
    bool leaves = root != visit.carry && root != INLAND && arc.weight <= w.problem->query.limit;
    return leaves ? fv_key_of(arc.weight) : FV_NOTHING;
}

FV_RULE void mst_offer(uint64_t *best, uint64_t value)
{
    if (value < load_relaxed64(best))
        fetch_min64(best, value);
}

FV_RULE void mst_offer_weight(Worker w, Visit visit, uint64_t weight)
{
    w.problem->mst.own_weights[visit.vertex] = weight;
    if (weight == FV_NOTHING) {
        store_relaxed(&w.problem->labels[visit.vertex], INLAND);
        return;
    }
    mst_offer(&w.problem->mst.weights[visit.carry], weight);
    push(w.outbox, visit.vertex);
}

FV_RULE bool mst_has_lightest(Worker w, Visit *visit)
{
    return mst_is_on_border(w, visit) &&
           w.problem->mst.own_weights[visit->vertex] == w.problem->mst.weights[visit->carry];
}

FV_RULE uint64_t mst_pair_out(Worker w, Visit visit, Arc arc)
{
    uint64_t weight = w.problem->mst.own_weights[visit.vertex];
    if (fv_key_of(arc.weight) != weight || mst_weight_out(w, visit, arc) != weight)
        return FV_NOTHING;
    return (uint64_t)FV_MIN(visit.vertex, arc.target) << 32 | FV_MAX(visit.vertex, arc.target);
}

FV_RULE void mst_offer_pair(Worker w, Visit visit, uint64_t pair)
{
    mst_offer(&w.problem->mst.pairs[visit.carry], pair);
}

/* It falls to the chosen edge's own end. Of two trees that chose each other, the lesser stays. */
FV_RULE void mst_join(Worker w, uint32_t vertex)
{
    const FvProblem *p = w.problem;
    uint32_t root = p->labels[vertex];
    if (root == INLAND)
        return;
    uint64_t pair = p->mst.pairs[root];
    uint32_t low = (uint32_t)(pair >> 32), high = (uint32_t)pair;
    if (vertex != low && vertex != high)
        return;
    uint32_t other = p->labels[vertex == low ? high : low];
    if (p->mst.pairs[other] != pair || other < root)
        p->parents[root] = other;
}

FV_RULE void mst_relabel(Worker w, uint32_t vertex)
{
    const FvProblem *p = w.problem;
    if (p->labels[vertex] == INLAND)
        return;
    uint32_t root = p->labels[vertex] = find_root(p->parents, p->labels[vertex]);
    if (load_relaxed64(&p->mst.pairs[root]) != FV_NOTHING) {
        store_relaxed64(&p->mst.pairs[root], FV_NOTHING);
        store_relaxed64(&p->mst.weights[root], FV_NOTHING);
    }
}

FV_RULE void mst_plan(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    uint32_t vertices = problem->graph.vertices;
    switch (plan->pass) {
    case FV_PASS_START:
        plan_sweep(plan, FV_PASS_MST_CLEAR, vertices);
        break;
    case FV_PASS_MST_CLEAR:
        take_list(plan, totals);
        plan_round(problem, plan, FV_PASS_MST_WEIGH, vertices);
        break;
    case FV_PASS_MST_WEIGH:
        take_list(plan, totals);
        plan->pass = FV_PASS_MST_CHOOSE;
        if (!totals->pushed)
            plan_sweep(plan, FV_PASS_LABEL_ROOTS, vertices);
        else if (plan->listed)
            plan->items = plan->list_size;
        break;
    case FV_PASS_MST_CHOOSE:
        plan->pass = FV_PASS_MST_JOIN;
        break;
    case FV_PASS_MST_JOIN:
        plan->pass = FV_PASS_MST_RELABEL;
        break;
    case FV_PASS_MST_RELABEL:
        plan_round(problem, plan, FV_PASS_MST_WEIGH, vertices);
        break;
    default:
        plan_done(plan);
    }
}
