/* Values of 63 bits that only fall, as items make offers to each other. A round reads the values of
 * the round before from one array and lowers those in the other, so that it does the same in any
 * order. A word's lowest bit is clear while the item has yet to act on the value above it: one
 * atomic then both lowers a value and tells who is to push the item. */
#pragma once

#include "graph/rules/base.h"

#define NO_OFFER (FV_NOTHING >> 1)
enum { ACTED = 1 };

FV_RULE uint64_t *present_word(Worker w, uint32_t item)
{
    return (w.plan->turn % 2 ? w.problem->offers[1] : w.problem->offers[0]) + item;
}

FV_RULE uint64_t *next_word(Worker w, uint32_t item)
{
    return (w.plan->turn % 2 ? w.problem->offers[0] : w.problem->offers[1]) + item;
}

FV_RULE uint64_t value_of(Worker w, uint32_t item)
{
    return load_relaxed64(present_word(w, item)) >> 1;
}

FV_RULE void clear_offers(Worker w, uint32_t item)
{
    *present_word(w, item) = *next_word(w, item) = FV_NOTHING;
}

/* The item is to act in the next round, on this value or a lower. */
FV_RULE void make_offer(Worker w, uint32_t item, uint64_t value)
{
    if (fetch_min64(next_word(w, item), value << 1) & ACTED)
        push(w.outbox, item);
}

/* Whether the item has a value to act on. If so, the caller accepts it or offers it again. */
FV_RULE bool take_offer(Worker w, uint32_t item, uint64_t *value)
{
    uint64_t word = load_relaxed64(present_word(w, item));
    if (word & ACTED)
        return false;
    store_relaxed64(present_word(w, item), word | ACTED);
    *value = word >> 1;
    return true;
}

FV_RULE void accept_offer(Worker w, uint32_t item, uint64_t value)
{
    fetch_min64(next_word(w, item), value << 1 | ACTED);
}

/* Follows each pass that makes offers. */
FV_RULE void open_offers(FvGraphPlan *plan, const FvTotals *totals)
{
    take_list(plan, totals);
    plan->turn++;
}
