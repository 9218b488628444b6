/* Compiles the graph rules for threads of the CPU, and shares a range of items among them. */
#pragma once

#define FV_RULE static inline __attribute__((always_inline))
#include "core/parallel.h"
#include "cpu/runtime/tiles.h"
#include "graph/rules/base.h"

#define RELAXED __ATOMIC_RELAXED

// NOLINTBEGIN(readability-non-const-parameter): it does not see that the builtins write

FV_RULE uint32_t load_relaxed(const uint32_t *at)
{
    return __atomic_load_n(at, RELAXED);
}

FV_RULE uint64_t load_relaxed64(const uint64_t *at)
{
    return __atomic_load_n(at, RELAXED);
}

FV_RULE void store_relaxed(uint32_t *at, uint32_t value)
{
    __atomic_store_n(at, value, RELAXED);
}

FV_RULE void store_relaxed64(uint64_t *at, uint64_t value)
{
    __atomic_store_n(at, value, RELAXED);
}

FV_RULE uint32_t compare_and_swap(uint32_t *at, uint32_t expected, uint32_t value)
{
    __atomic_compare_exchange_n(at, &expected, value, false, RELAXED, RELAXED);
    return expected;
}

FV_RULE uint64_t compare_and_swap64(uint64_t *at, uint64_t expected, uint64_t value)
{
    __atomic_compare_exchange_n(at, &expected, value, false, RELAXED, RELAXED);
    return expected;
}

FV_RULE uint32_t fetch_min(uint32_t *at, uint32_t value)
{
    uint32_t old = load_relaxed(at);
    while (value < old && !__atomic_compare_exchange_n(at, &old, value, true, RELAXED, RELAXED))
        continue;
    return old;
}

FV_RULE uint64_t fetch_min64(uint64_t *at, uint64_t value)
{
    uint64_t old = load_relaxed64(at);
    while (value < old && !__atomic_compare_exchange_n(at, &old, value, true, RELAXED, RELAXED))
        continue;
    return old;
}

FV_RULE uint32_t fetch_decrement(uint32_t *at)
{
    return __atomic_fetch_sub(at, 1, RELAXED);
}

FV_RULE void fetch_add64(uint64_t *at, uint64_t value)
{
    __atomic_fetch_add(at, value, RELAXED);
}

FV_RULE void fetch_or(uint32_t *at, uint32_t bits)
{
    __atomic_fetch_or(at, bits, RELAXED);
}

// NOLINTEND(readability-non-const-parameter)

FV_RULE double times(double a, double b)
{
    return a * b;
}

FV_RULE uint32_t lowest_bit(uint32_t bits)
{
    return (uint32_t)__builtin_ctz(bits);
}

struct Outbox {
    uint32_t *list, *list_size; /* shared by the threads */
    uint32_t count;
    uint32_t items[512];
};

static inline void flush(Outbox *outbox)
{
    uint32_t position = __atomic_fetch_add(outbox->list_size, outbox->count, RELAXED);
    if (outbox->list)
        memcpy(outbox->list + position, outbox->items, outbox->count * sizeof *outbox->items);
    outbox->count = 0;
}

FV_RULE void push(Outbox *outbox, uint32_t item)
{
    outbox->items[outbox->count++] = item;
    if (outbox->count == FV_COUNT(outbox->items))
        flush(outbox);
}

static inline void share_totals(FvTotals *shared, const FvTotals *own)
{
    if (own->sum)
        fetch_add64(&shared->sum, own->sum);
    if (own->other_sum)
        fetch_add64(&shared->other_sum, own->other_sum);
    fetch_min64(&shared->least, own->least);
}

/* Runs of items, short enough that one with a hub in it holds up little else. `cost` is the likely
 * number of memory accesses for each. */
static inline FvTiling item_tiling(uint32_t items, uint32_t cost)
{
    enum { WORTH_THREADS = 1 << 16, RUNS_A_THREAD = 16, LONGEST_RUN = 1 << 14 };
    bool serial = (uint64_t)items * cost < WORTH_THREADS;
    uint32_t run = serial ? items : items / (RUNS_A_THREAD * (uint32_t)fv_parallel_width());
    return (FvTiling){
        .width = (int)items,
        .height = 1,
        .tile_width = (int)FV_CLAMP(run, 1, LONGEST_RUN),
        .tile_height = 1,
        .serial = serial,
    };
}
