/* PageRank by power iteration. A vertex's share is its rank over the weight of its arcs, and is
 * renewed only when it is off by enough to matter. `inflows` sums the shares that come in, in fixed
 * point, so that the two ways agree to the bit: the topology-driven one gathers all shares anew,
 * and the data-driven one scatters corrections from the vertices whose shares have changed. */
#pragma once

#include "graph/rules/base.h"

#include <float.h>

#define RANK_ONE 0x1p62

FV_RULE uint64_t fixed(double value)
{
    return (uint64_t)(int64_t)(times(value, RANK_ONE) + 0.5);
}

FV_RULE uint64_t rank_lightness(Worker w, Visit visit, Arc arc)
{
    (void)w, (void)visit;
    return ~fv_bits_of(fabs(arc.weight));
}

FV_RULE void rank_note_heaviest(Worker w, Visit visit, uint64_t lightness)
{
    w.problem->rank.weights[visit.vertex] = fv_double_of(~lightness);
}

/* A row's weights are summed as fractions of the most that they could add up to. */
FV_RULE bool rank_choose_unit(Worker w, Visit *visit)
{
    double most = times(w.problem->rank.weights[visit->vertex],
                        degree_of(&w.problem->graph, visit->vertex, false));
    visit->carry = fv_bits_of(most);
    return most > 0;
}

FV_RULE uint64_t rank_units(Worker w, Visit visit, Arc arc)
{
    (void)w;
    return fixed(arc.weight / fv_double_of(visit.carry));
}

FV_RULE void rank_note_weight(Worker w, Visit visit, uint64_t units)
{
    w.problem->rank.weights[visit.vertex] = (double)units / RANK_ONE * fv_double_of(visit.carry);
}

/* Totals how far the ranks have moved, and the rank of the dangling vertices. */
FV_RULE void rank_update(Worker w, uint32_t vertex)
{
    const FvProblem *p = w.problem;
    if (!w.plan->rounds) {
        p->rank.ranks[vertex] = p->rank.shares[vertex] = 0;
        p->rank.inflows[vertex] = 0;
    }
    double inflow = (double)(int64_t)p->rank.inflows[vertex] / RANK_ONE;
    double rank = w.plan->rank.base + times(p->query.damping, inflow);
    w.totals->sum += fixed(fabs(rank - p->rank.ranks[vertex]));
    p->rank.ranks[vertex] = rank;

    double weight =
        p->graph.weighted ? p->rank.weights[vertex] : degree_of(&p->graph, vertex, false);
    if (weight < DBL_MIN) {
        w.totals->other_sum += fixed(rank);
        return;
    }
    double share = rank / weight, old_share = p->rank.shares[vertex];
    if (fabs(share - old_share) > share * p->query.tolerance / 8) {
        p->rank.shares[vertex] = share;
        if (!w.plan->only_counts)
            p->rank.old_shares[vertex] = old_share;
        push(w.outbox, vertex);
    }
}

FV_RULE bool rank_look_inward(Worker w, Visit *visit)
{
    (void)w;
    visit->inward = true;
    return true;
}

FV_RULE uint64_t rank_inflow(Worker w, Visit visit, Arc arc)
{
    (void)visit;
    return fixed(times(w.problem->rank.shares[arc.target], arc.weight));
}

FV_RULE void rank_note_inflow(Worker w, Visit visit, uint64_t inflow)
{
    w.problem->rank.inflows[visit.vertex] = inflow;
}

FV_RULE uint64_t rank_correct(Worker w, Visit visit, Arc arc)
{
    const FvProblem *p = w.problem;
    uint64_t now = fixed(times(p->rank.shares[visit.vertex], arc.weight));
    uint64_t before = fixed(times(p->rank.old_shares[visit.vertex], arc.weight));
    fetch_add64(&p->rank.inflows[arc.target], now - before);
    return 0;
}

FV_RULE void rank_plan_round(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    const FvGraphQuery *query = &problem->query;
    uint32_t vertices = problem->graph.vertices;
    double dangling = (double)totals->other_sum / RANK_ONE;
    plan->rank.base = (1 - query->damping + times(query->damping, dangling)) / vertices;
    plan->rank.converged = plan->rounds && (double)totals->sum / RANK_ONE < query->tolerance;
    take_list(plan, totals);
    bool scatters = uses_list(problem, !plan->only_counts && plan->list_size <= vertices / 4);
    /* Lists shrink slowly, so after a long one the next is not worth writing. */
    plan->only_counts = !uses_list(problem, plan->list_size <= vertices / 2);
    if (plan->rank.converged || plan->rounds == (uint32_t)query->max_rounds)
        plan_done(plan);
    else
        plan_round_as(plan, scatters ? FV_PASS_RANK_SCATTER : FV_PASS_RANK_GATHER, vertices,
                      scatters);
}

FV_RULE void pagerank_plan(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    uint32_t vertices = problem->graph.vertices;
    switch (plan->pass) {
    case FV_PASS_START:
        plan->rank.base = 1.0 / vertices;
        plan_sweep(plan, problem->graph.weighted ? FV_PASS_RANK_HEAVIEST : FV_PASS_RANK_UPDATE,
                   vertices);
        break;
    case FV_PASS_RANK_HEAVIEST:
        plan_sweep(plan, FV_PASS_RANK_WEIGH, vertices);
        break;
    case FV_PASS_RANK_UPDATE:
        rank_plan_round(problem, plan, totals);
        break;
    default:
        plan_sweep(plan, FV_PASS_RANK_UPDATE, vertices);
    }
}
