/* Strongly connected components, by trimming and forward-backward (FW-BW) search.
 * Vertices with no arcs left in or out are trimmed. Then pivots spread their
 * names forward and backward at once, and the least name wins: a vertex that gets the same one both
 * ways is in that pivot's component, and the others are split into parts by the pair that they got.
 * The first search has one pivot, for the giant component. In later ones every vertex is a pivot,
 * so that many small components do not take a search each.
 *
 * An item is a vertex and a direction, and `degrees` counts its open neighbors. `labels` holds a
 * vertex's part while it is OPEN, and then one vertex of its component. */
#pragma once

#include "graph/rules/offers.h"

#define OPEN 0x80000000U

FV_RULE uint32_t scc_item(uint32_t vertex, bool inward)
{
    return 2 * vertex + inward;
}

FV_RULE void scc_face(Visit *visit)
{
    visit->inward = visit->vertex % 2;
    visit->vertex /= 2;
}

FV_RULE uint32_t hash32(uint64_t value)
{
    value *= 0x9e3779b97f4a7c15;
    return (uint32_t)((value ^ value >> 32) * 0xd6e8feb86659fd93 >> 33);
}

/* In a scrambled order, a vertex hears of only a few pivots before the least. */
FV_RULE uint64_t scc_name(uint32_t vertex)
{
    return (uint64_t)hash32(vertex) << 32 | vertex;
}

FV_RULE void scc_offer_both_ways(Worker w, uint32_t vertex, uint64_t value)
{
    make_offer(w, scc_item(vertex, false), value);
    make_offer(w, scc_item(vertex, true), value);
}

FV_RULE void scc_trim_away(Worker w, uint32_t vertex, uint32_t part)
{
    if (compare_and_swap(&w.problem->labels[vertex], part, vertex) == part)
        scc_offer_both_ways(w, vertex, 0);
}

FV_RULE void scc_cull(Worker w, uint32_t vertex)
{
    const uint32_t *degrees = w.problem->scc.degrees + scc_item(vertex, false);
    uint32_t part = w.problem->labels[vertex];
    if (part & OPEN && (!degrees[0] || !degrees[1]))
        scc_trim_away(w, vertex, part);
}

FV_RULE void scc_clear(Worker w, uint32_t vertex)
{
    w.problem->labels[vertex] = OPEN;
    for (int inward = 0; inward < 2; inward++) {
        uint32_t item = scc_item(vertex, inward);
        clear_offers(w, item);
        w.problem->scc.degrees[item] = degree_of(&w.problem->graph, vertex, inward);
    }
    scc_cull(w, vertex);
}

FV_RULE bool scc_has_left(Worker w, Visit *visit)
{
    bool has_left = take_offer(w, visit->vertex, &visit->carry);
    scc_face(visit);
    return has_left;
}

FV_RULE uint64_t scc_loosen(Worker w, Visit visit, Arc arc)
{
    uint32_t part = load_relaxed(&w.problem->labels[arc.target]);
    uint32_t *degree = &w.problem->scc.degrees[scc_item(arc.target, !visit.inward)];
    if (part & OPEN && fetch_decrement(degree) == 1)
        scc_trim_away(w, arc.target, part);
    return 0;
}

/* Finds the open vertex with the most ways through it, and among equals a random one. */
FV_RULE void scc_pivot(Worker w, uint32_t vertex)
{
    if (!(w.problem->labels[vertex] & OPEN))
        return;
    const uint32_t *degrees = w.problem->scc.degrees + scc_item(vertex, false);
    uint64_t ways = FV_MIN((uint64_t)degrees[0] * degrees[1], (uint64_t)UINT16_MAX << 4);
    note_least(w.totals, ~ways << 44 | (uint64_t)(hash32(vertex) % 4096) << 32 | vertex);
}

FV_RULE void scc_sow(Worker w, uint32_t vertex)
{
    if (!(w.problem->labels[vertex] & OPEN))
        return;
    clear_offers(w, scc_item(vertex, false));
    clear_offers(w, scc_item(vertex, true));
    if (w.plan->pivot == vertex || w.plan->pivot == FV_NO_VERTEX)
        scc_offer_both_ways(w, vertex, scc_name(vertex));
}

FV_RULE bool scc_has_news(Worker w, Visit *visit)
{
    if (!take_offer(w, visit->vertex, &visit->carry))
        return false;
    accept_offer(w, visit->vertex, visit->carry);
    scc_face(visit);
    return true;
}

FV_RULE uint64_t scc_spread(Worker w, Visit visit, Arc arc)
{
    const uint32_t *parts = w.problem->labels;
    uint32_t item = scc_item(arc.target, visit.inward);
    if (visit.carry < value_of(w, item) && parts[arc.target] == parts[visit.vertex])
        make_offer(w, item, visit.carry);
    return 0;
}

/* Two parts that get the same number by chance only stay together for one more search. */
FV_RULE void scc_split(Worker w, uint32_t vertex)
{
    uint32_t *label = &w.problem->labels[vertex];
    if (!(*label & OPEN))
        return;
    uint64_t forward = value_of(w, scc_item(vertex, false));
    uint64_t backward = value_of(w, scc_item(vertex, true));
    bool is_found = forward == backward && forward != NO_OFFER;
    *label = is_found ? (uint32_t)forward : OPEN | hash32(hash32(forward) + backward);
    w.totals->sum += !is_found;
}

FV_RULE bool scc_is_open(Worker w, Visit *visit)
{
    scc_face(visit);
    return w.problem->labels[visit->vertex] & OPEN;
}

FV_RULE uint64_t scc_count(Worker w, Visit visit, Arc arc)
{
    (void)visit;
    return w.problem->labels[arc.target] / OPEN;
}

FV_RULE void scc_note_count(Worker w, Visit visit, uint64_t count)
{
    w.problem->scc.degrees[scc_item(visit.vertex, visit.inward)] = (uint32_t)count;
}

/* More rounds of `pass` while offers are made, and then a sweep of `after`. */
FV_RULE void scc_plan_rounds(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals,
                             FvPass pass, FvPass after)
{
    open_offers(plan, totals);
    if (totals->pushed)
        plan_round(problem, plan, pass, 2 * problem->graph.vertices);
    else
        plan_sweep(plan, after, problem->graph.vertices);
}

FV_RULE void scc_plan(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    uint32_t vertices = problem->graph.vertices;
    switch (plan->pass) {
    case FV_PASS_START:
        plan_sweep(plan, FV_PASS_SCC_CLEAR, vertices);
        break;
    case FV_PASS_SCC_PIVOT:
        plan->pivot = plan->count++ ? FV_NO_VERTEX : (uint32_t)totals->least;
        if (totals->least == FV_NOTHING)
            plan_done(plan);
        else
            plan_sweep(plan, FV_PASS_SCC_SOW, vertices);
        break;
    case FV_PASS_SCC_SOW:
    case FV_PASS_SCC_SPREAD:
        scc_plan_rounds(problem, plan, totals, FV_PASS_SCC_SPREAD, FV_PASS_SCC_SPLIT);
        break;
    case FV_PASS_SCC_SPLIT:
        if (totals->sum)
            plan_sweep(plan, FV_PASS_SCC_COUNT, 2 * vertices);
        else
            plan_done(plan);
        break;
    case FV_PASS_SCC_COUNT:
        plan_sweep(plan, FV_PASS_SCC_CULL, vertices);
        break;
    default:
        scc_plan_rounds(problem, plan, totals, FV_PASS_SCC_TRIM, FV_PASS_SCC_PIVOT);
    }
}
