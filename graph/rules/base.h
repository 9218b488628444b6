/* What the rules of all graph algorithms are made of. Only back ends include these files: each
 * defines FV_RULE first, and then the functions that are only declared here. */
#pragma once

#include "graph/bits.h"
#include "graph/machine.h"

#include <math.h>

/* For what other threads write in the same pass. A load may give an earlier value of that pass. The
 * rest return what was there before. */
FV_RULE uint32_t load_relaxed(const uint32_t *at);
FV_RULE uint64_t load_relaxed64(const uint64_t *at);
FV_RULE void store_relaxed(uint32_t *at, uint32_t value);
FV_RULE void store_relaxed64(uint64_t *at, uint64_t value);
FV_RULE uint32_t compare_and_swap(uint32_t *at, uint32_t expected, uint32_t value);
FV_RULE uint64_t compare_and_swap64(uint64_t *at, uint64_t expected, uint64_t value);
FV_RULE uint32_t fetch_min(uint32_t *at, uint32_t value);
FV_RULE uint64_t fetch_min64(uint64_t *at, uint64_t value);
FV_RULE uint32_t fetch_decrement(uint32_t *at);
FV_RULE void fetch_add64(uint64_t *at, uint64_t value);
FV_RULE void fetch_or(uint32_t *at, uint32_t bits);

FV_RULE double times(double a, double b); /* never fused with a sum, so back ends agree */
FV_RULE uint32_t lowest_bit(uint32_t bits);

typedef struct Outbox Outbox;
FV_RULE void push(Outbox *outbox, uint32_t item);

/* One thread's part in a pass. */
typedef struct {
    const FvProblem *problem;
    const FvGraphPlan *plan;
    FvTotals *totals; /* its own */
    Outbox *outbox;
} Worker;

/* It starts with the item as its vertex, and looks outward. */
typedef struct {
    uint32_t vertex;
    bool inward;
    uint64_t carry; /* from `begin` to the other two rules */
} Visit;

typedef struct {
    uint32_t first, end;
} Row;

typedef struct {
    uint32_t target; /* FV_NO_VERTEX past a grid's border, or at a wall */
    double weight;
} Arc;

/* Above this degree, a graph's rows are uneven enough to need counting and balancing. */
enum { EVEN_DEGREE = 32 };

FV_RULE Row row_of(const FvGraph *graph, uint32_t vertex, bool inward)
{
    Row row = {0, graph->max_degree};
    if (!graph->grid.width) {
        const uint32_t *offsets = inward ? graph->in.offsets : graph->out.offsets;
        row.first = offsets[vertex];
        row.end = offsets[vertex + 1];
    }
    return row;
}

FV_RULE uint32_t degree_of(const FvGraph *graph, uint32_t vertex, bool inward)
{
    Row row = row_of(graph, vertex, inward);
    return row.end - row.first;
}

FV_RULE bool is_passable(float cost)
{
    return cost >= 0 && cost < INFINITY;
}

FV_RULE Arc pixel_arc(const FvPixelGrid *grid, uint32_t pixel, uint32_t index)
{
    /* A position in the 3 by 3 window, by rows. */
    uint32_t position = grid->diagonals ? index + index / 4 : 2 * index + 1;
    uint32_t width = (uint32_t)grid->width;
    uint32_t x = pixel % width + position % 3 - 1, y = pixel / width + position / 3 - 1;
    Arc arc = {FV_NO_VERTEX, 0};
    if (x >= width || y >= (uint32_t)grid->height)
        return arc;
    float here = grid->costs[pixel], there = grid->costs[y * width + x];
    if (is_passable(here) && is_passable(there)) {
        arc.target = y * width + x;
        arc.weight = times((double)here + there, position % 2 ? 0.5 : M_SQRT1_2);
    }
    return arc;
}

FV_RULE Arc stored_arc(const FvGraph *graph, bool inward, uint32_t index)
{
    const uint32_t *targets = inward ? graph->in.targets : graph->out.targets;
    const double *weights = inward ? graph->in.weights : graph->out.weights;
    Arc arc = {targets[index], weights ? weights[index] : 1};
    return arc;
}

FV_RULE Arc arc_of(const FvGraph *graph, uint32_t vertex, bool inward, uint32_t index)
{
    return graph->grid.width ? pixel_arc(&graph->grid, vertex, index)
                             : stored_arc(graph, inward, index);
}

FV_RULE uint64_t empty_fold(FvFold fold)
{
    return fold == FV_LEAST ? FV_NOTHING : 0;
}

FV_RULE uint64_t folded(FvFold fold, uint64_t a, uint64_t b)
{
    return fold == FV_LEAST ? FV_MIN(a, b) : a + b;
}

FV_RULE void note_least(FvTotals *totals, uint64_t value)
{
    totals->least = FV_MIN(totals->least, value);
}

FV_RULE void add_totals(FvTotals *totals, const FvTotals *more)
{
    totals->sum += more->sum;
    totals->other_sum += more->other_sum;
    totals->pushed += more->pushed;
    note_least(totals, more->least);
}

FV_RULE bool always(Worker w, Visit *visit)
{
    (void)w, (void)visit;
    return true;
}

FV_RULE void no_end(Worker w, Visit visit, uint64_t fold)
{
    (void)w, (void)visit, (void)fold;
}

/* A pass over all the numbers under `items` that does not count as a round. */
FV_RULE void plan_sweep(FvGraphPlan *plan, FvPass pass, uint32_t items)
{
    plan->pass = pass;
    plan->items = items;
    plan->listed = false;
}

FV_RULE void plan_done(FvGraphPlan *plan)
{
    plan_sweep(plan, FV_PASS_DONE, 0);
}

/* What the last pass has pushed becomes the worklist. */
FV_RULE void take_list(FvGraphPlan *plan, const FvTotals *totals)
{
    uint32_t *old = plan->list;
    plan->list = plan->next_list;
    plan->next_list = old;
    plan->list_size = totals->pushed;
}

FV_RULE void plan_round_as(FvGraphPlan *plan, FvPass pass, uint32_t items, bool listed)
{
    plan_sweep(plan, pass, listed ? plan->list_size : items);
    plan->listed = listed;
    plan->rounds++;
    plan->data_rounds += listed;
}

FV_RULE bool uses_list(const FvProblem *problem, bool if_free_to_choose)
{
    FvStrategy strategy = problem->query.strategy;
    return strategy == FV_AUTO ? if_free_to_choose : strategy == FV_DATA;
}

/* A sweep reads memory in order, which makes up for the idle items once the list is long. */
FV_RULE void plan_round(const FvProblem *problem, FvGraphPlan *plan, FvPass pass, uint32_t items)
{
    plan_round_as(plan, pass, items, uses_list(problem, plan->list_size <= items / 4));
}
