/* Shortest paths. Distances are offers, and a vertex relaxes its arcs only once it lies within a
 * horizon that moves ahead of the nearest one waiting. As in delta-stepping, that spares most
 * repeated work, but no bucket has to drain, and the stride adapts to the weights. The distances
 * end up as doubles in offers[0]. */
#pragma once

#include "core/graph/rules/offers.h"

/* Under this many waiting vertices, a round costs the same however many of them act. */
enum { FEW_WAITING = 256 };

FV_RULE void sssp_offer(Worker w, uint32_t vertex, uint64_t distance)
{
    make_offer(w, vertex, distance);
    note_least(w.totals, distance);
}

FV_RULE void sssp_clear(Worker w, uint32_t vertex)
{
    clear_offers(w, vertex);
    if (w.problem->query.has_target)
        w.problem->sssp.turns[vertex] = FV_NOBODY;
    if (vertex == w.problem->query.source)
        sssp_offer(w, vertex, 0);
}

FV_RULE bool sssp_is_near(Worker w, Visit *visit)
{
    uint32_t vertex = visit->vertex;
    if (!take_offer(w, vertex, &visit->carry))
        return false;
    if (fv_double_of(visit->carry) > w.plan->sssp.horizon) {
        sssp_offer(w, vertex, visit->carry);
        return false;
    }
    accept_offer(w, vertex, visit->carry);
    w.totals->sum++;
    if (w.problem->query.has_target) {
        w.problem->sssp.turns[vertex] = w.plan->turn;
        if (vertex == w.problem->query.target)
            w.totals->other_sum = visit->carry + 1;
    }
    return true;
}

FV_RULE uint64_t sssp_relax(Worker w, Visit visit, Arc arc)
{
    uint64_t distance = fv_bits_of(fv_double_of(visit.carry) + arc.weight);
    if (distance < value_of(w, arc.target))
        sssp_offer(w, arc.target, distance);
    return 0;
}

FV_RULE bool sssp_stand(Worker w, Visit *visit)
{
    visit->vertex = w.plan->pivot;
    visit->carry = value_of(w, visit->vertex);
    w.problem->sssp.route[w.plan->sssp.route_size - 1] = visit->vertex;
    return visit->vertex != w.problem->query.source;
}

/* Over arcs that weigh nothing, only the turn in which each vertex acted shows the way back. */
FV_RULE uint64_t sssp_step_back(Worker w, Visit visit, Arc arc)
{
    const uint32_t *turns = w.problem->sssp.turns;
    uint64_t there = value_of(w, arc.target);
    bool leads_here = fv_double_of(there) + arc.weight <= fv_double_of(visit.carry);
    bool came_first = there < visit.carry || turns[arc.target] < turns[visit.vertex];
    return leads_here && came_first ? arc.target : FV_NOTHING;
}

FV_RULE void sssp_move(Worker w, Visit visit, uint64_t previous)
{
    (void)visit;
    note_least(w.totals, previous);
}

FV_RULE void sssp_finish(Worker w, uint32_t vertex)
{
    uint64_t distance = value_of(w, vertex);
    w.totals->sum += distance != NO_OFFER;
    w.problem->offers[0][vertex] = FV_MIN(distance, fv_bits_of(INFINITY));
}

/* Keeps between a quarter and three quarters of the waiting vertices acting. */
FV_RULE double sssp_next_stride(const FvGraph *graph, const FvPlan *plan, uint64_t acted)
{
    double stride = plan->sssp.stride;
    if (acted * 4 < plan->list_size)
        return stride + stride;
    double shortest = fmax(graph->least_weight, graph->greatest_weight * 0x1p-40);
    if (acted * 4 > (uint64_t)plan->list_size * 3 && plan->list_size > FEW_WAITING)
        return fmax(stride / 2, shortest);
    return stride;
}

FV_RULE void sssp_plan_trace(const FvProblem *problem, FvPlan *plan, uint64_t vertex)
{
    if (vertex == FV_NOTHING) {
        plan_sweep(plan, FV_PASS_SSSP_FINISH, problem->graph.vertices);
        return;
    }
    plan->pivot = (uint32_t)vertex;
    plan->sssp.route_size++;
    plan_sweep(plan, FV_PASS_SSSP_TRACE, 1);
}

FV_RULE void sssp_plan_relax(const FvProblem *problem, FvPlan *plan, const FvTotals *totals)
{
    plan->sssp.stride = sssp_next_stride(&problem->graph, plan, totals->sum);
    open_offers(plan, totals);
    if (totals->other_sum)
        plan->sssp.goal = fv_double_of(totals->other_sum - 1);
    double nearest = fv_double_of(totals->least);
    plan->sssp.horizon = nearest + plan->sssp.stride;
    if (totals->pushed && nearest <= plan->sssp.goal)
        plan_round(problem, plan, FV_PASS_SSSP_RELAX, problem->graph.vertices);
    else
        sssp_plan_trace(problem, plan,
                        plan->sssp.goal < INFINITY ? problem->query.target : FV_NOTHING);
}

FV_RULE void sssp_plan(const FvProblem *problem, FvPlan *plan, const FvTotals *totals)
{
    const FvGraph *graph = &problem->graph;
    switch (plan->pass) {
    case FV_PASS_START:
        plan->sssp.stride = graph->greatest_weight / (0.25 * graph->arcs / graph->vertices + 1);
        plan->sssp.goal = INFINITY;
        plan_sweep(plan, FV_PASS_SSSP_CLEAR, graph->vertices);
        break;
    case FV_PASS_SSSP_TRACE:
        sssp_plan_trace(problem, plan, totals->least);
        break;
    case FV_PASS_SSSP_FINISH:
        plan->count = (uint32_t)totals->sum;
        plan_done(plan);
        break;
    default:
        sssp_plan_relax(problem, plan, totals);
    }
}
