/* First-fit coloring, data-driven: a vertex is listed once all its lesser neighbors have their
 * colors, which they have marked in its bits of `taken`. `labels` ends up with the colors of the
 * serial method. The topology-driven way is the back end's own `first_fit`.
 *
 * No vertex guesses ahead of a lesser neighbor, since nothing then bounds the colors by the serial
 * method's: on a grid, which that colors with 2, guessing takes 4 or 5. */
#pragma once

#include "graph/rules/base.h"

FV_RULE uint32_t count_lesser(const FvCsr *rows, uint32_t vertex)
{
    uint32_t low = rows->offsets[vertex], high = rows->offsets[vertex + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (rows->targets[middle] < vertex)
            low = middle + 1;
        else
            high = middle;
    }
    return low - rows->offsets[vertex];
}

FV_RULE void color_count(Worker w, uint32_t vertex)
{
    uint32_t lesser = count_lesser(&w.problem->graph.out, vertex);
    w.problem->color.waiting[vertex] = lesser;
    if (!lesser)
        push(w.outbox, vertex);
}

FV_RULE uint32_t *taken_by(const FvProblem *problem, uint32_t vertex)
{
    return problem->color.taken + fv_taken_before(vertex, problem->graph.out.offsets[vertex]);
}

/* A color of the vertex's degree or more cannot keep it from a lower one. */
FV_RULE void mark_taken(const FvProblem *problem, uint32_t vertex, uint32_t color)
{
    if (color < degree_of(&problem->graph, vertex, false))
        fetch_or(taken_by(problem, vertex) + color / 32, 1U << color % 32);
}

FV_RULE bool color_choose(Worker w, Visit *visit)
{
    const uint32_t *taken = taken_by(w.problem, visit->vertex);
    uint32_t word = 0;
    while (!~taken[word])
        word++;
    visit->carry = w.problem->labels[visit->vertex] = 32 * word + lowest_bit(~taken[word]);
    return true;
}

FV_RULE uint64_t color_tell(Worker w, Visit visit, Arc arc)
{
    if (arc.target > visit.vertex) {
        mark_taken(w.problem, arc.target, (uint32_t)visit.carry);
        if (fetch_decrement(&w.problem->color.waiting[arc.target]) == 1)
            push(w.outbox, arc.target);
    }
    return 0;
}

FV_RULE void color_plan(const FvProblem *problem, FvGraphPlan *plan, const FvTotals *totals)
{
    take_list(plan, totals);
    if (plan->pass == FV_PASS_START)
        plan_sweep(plan, FV_PASS_COLOR_COUNT, problem->graph.vertices);
    else if (totals->pushed)
        plan_round_as(plan, FV_PASS_COLOR_TELL, 0, true);
    else
        plan_done(plan);
}
