/* Shortest paths. Distances are offers, and a vertex relaxes its arcs only once it lies within a
 * horizon that moves ahead of the nearest one waiting. As in delta-stepping, that spares most
 * repeated work, but no bucket has to drain, and the stride adapts to the weights.
 *
 * Some graphs, such as a hub beside a long chain, would still keep most vertices waiting for very
 * many rounds. So the list's room shrinks as visits add up, and grows as sweeps do. What overflows
 * it is parked, with a 1 in `labels`, until a sweep calls it back. On others, such as a spiral
 * between thin walls, vertices would act again for every shortcut that a better way overtakes. So
 * the longest stride shrinks as acts add up. The distances end up as doubles in offers[0]. */
#pragma once

#include "graph/rules/offers.h"

#include <float.h>

/* Under this many waiting vertices, a round costs the same however many of them act. */
enum { FEW_WAITING = 256 };
/* The room halves after this many visits for each vertex. While it is under the root of their
 * number, a sweep doubles it. */
enum { VISITS_TO_HALVE = 8, LEAST_ROOM = 16 };
/* The longest stride is cut after this many acts for each vertex. */
enum { ACTS_TO_CUT = 4, STRIDE_CUT = 8 };

FV_RULE void sssp_offer(Worker w, uint32_t vertex, uint64_t distance)
{
    make_offer(w, vertex, distance);
    note_least(w.totals, distance);
}

FV_RULE void sssp_clear(Worker w, uint32_t vertex)
{
    clear_offers(w, vertex);
    w.problem->labels[vertex] = 0;
    if (w.problem->query.has_target)
        w.problem->sssp.turns[vertex] = FV_NO_VERTEX;
    if (vertex == w.problem->query.source)
        sssp_offer(w, vertex, 0);
}

FV_RULE bool sssp_recall(Worker w, Visit *visit)
{
    if (!w.plan->sssp.recalls || !w.problem->labels[visit->vertex])
        return false;
    visit->carry = value_of(w, visit->vertex);
    return true;
}

FV_RULE bool sssp_is_near(Worker w, Visit *visit)
{
    uint32_t vertex = visit->vertex;
    if (!take_offer(w, vertex, &visit->carry) && !sssp_recall(w, visit))
        return false;
    bool is_near = fv_double_of(visit->carry) <= w.plan->sssp.horizon;
    if (!is_near && !w.plan->sssp.parks) {
        sssp_offer(w, vertex, visit->carry);
        return false;
    }
    accept_offer(w, vertex, visit->carry);
    if (w.plan->sssp.parked_beyond < INFINITY)
        w.problem->labels[vertex] = !is_near;
    if (!is_near) {
        note_least(w.totals, visit->carry);
        return false;
    }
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
    if (distance < value_of(w, arc.target) && distance < fv_bits_of(INFINITY))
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

/* Doubles or halves a length, to bring the number that it takes in between two bounds. */
FV_RULE double sssp_adapt(double length, double shortest, uint64_t taken, uint64_t fewest,
                          uint64_t most)
{
    return taken > most ? fmax(length / 2, shortest) : taken < fewest ? length + length : length;
}

FV_RULE void sssp_adapt_plan(const FvGraph *graph, FvGraphPlan *plan, const FvTotals *totals)
{
    plan->sssp.visits += plan->list_size;
    if (plan->sssp.visits / VISITS_TO_HALVE > graph->vertices && plan->sssp.room > LEAST_ROOM) {
        plan->sssp.visits = 0;
        plan->sssp.room /= 2;
    }
    if (plan->sssp.recalls && (uint64_t)plan->sssp.room * plan->sssp.room < graph->vertices)
        plan->sssp.room *= 2;
    plan->sssp.acts += totals->sum;
    if (plan->sssp.acts / ACTS_TO_CUT > graph->vertices) {
        plan->sssp.acts = 0;
        plan->sssp.longest_stride = plan->sssp.stride / STRIDE_CUT;
    }
    uint64_t acted = totals->sum, waited = plan->list_size, room = plan->sssp.room;
    double shortest = fmax(graph->least_weight, fmax(plan->sssp.horizon * 0x1p-30, DBL_MIN));
    if (plan->sssp.recalls)
        plan->sssp.reach = sssp_adapt(plan->sssp.reach, shortest, acted, room / 4, room);
    else if (totals->pushed > room)
        plan->sssp.stride = sssp_adapt(plan->sssp.stride, shortest, acted, 0, room / 2);
    else
        plan->sssp.stride = sssp_adapt(plan->sssp.stride, shortest, acted, FV_DIV_UP(waited, 4),
                                       FV_MAX(waited * 3 / 4, (uint64_t)FEW_WAITING));
    plan->sssp.stride = fmin(plan->sssp.stride, fmax(plan->sssp.longest_stride, shortest));
    if (plan->sssp.parked_beyond == INFINITY)
        plan->sssp.reach = plan->sssp.stride;
}

FV_RULE void sssp_plan_trace(const FvProblem *problem, FvGraphPlan *plan, uint64_t vertex)
{
    if (vertex == FV_NOTHING) {
        plan_sweep(plan, FV_PASS_SSSP_FINISH, problem->graph.vertices);
        return;
    }
    plan->pivot = (uint32_t)vertex;
    plan->sssp.route_size++;
    plan_sweep(plan, FV_PASS_SSSP_TRACE, 1);
}

FV_RULE void sssp_plan_relax(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    sssp_adapt_plan(&problem->graph, plan, totals);
    open_offers(plan, totals);
    if (totals->other_sum)
        plan->sssp.goal = fv_double_of(totals->other_sum - 1);
    bool any_waits = totals->least != FV_NOTHING;
    double parked_beyond = plan->sssp.recalls && !any_waits ? INFINITY : plan->sssp.parked_beyond;
    double nearest = any_waits ? fv_double_of(totals->least) : parked_beyond;
    if ((!any_waits && parked_beyond == INFINITY) ||
        fmin(nearest, parked_beyond) > plan->sssp.goal) {
        sssp_plan_trace(problem, plan,
                        plan->sssp.goal < INFINITY ? problem->query.target : FV_NOTHING);
        return;
    }

    bool recalls = !totals->pushed || nearest > parked_beyond;
    plan->sssp.recalls = recalls;
    plan->sssp.parks = recalls || totals->pushed > plan->sssp.room;
    plan->sssp.horizon = fmin(nearest + (recalls ? plan->sssp.reach : plan->sssp.stride), DBL_MAX);
    if (plan->sssp.parks)
        plan->sssp.parked_beyond = fmin(plan->sssp.horizon, recalls ? INFINITY : parked_beyond);
    if (recalls)
        plan_sweep(plan, FV_PASS_SSSP_RELAX, problem->graph.vertices);
    else
        plan_round(problem, plan, FV_PASS_SSSP_RELAX, problem->graph.vertices);
}

FV_RULE void sssp_plan(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    const FvGraph *graph = &problem->graph;
    switch (plan->pass) {
    case FV_PASS_START:
        plan->sssp.stride = graph->greatest_weight / (0.25 * graph->arcs / graph->vertices + 1);
        plan->sssp.goal = plan->sssp.parked_beyond = plan->sssp.longest_stride = INFINITY;
        plan->sssp.room = graph->vertices;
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
