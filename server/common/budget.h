/* Bytes that many threads draw on, up to a limit. */
#pragma once

#include "core/base.h"

#include <stdatomic.h>

typedef struct {
    atomic_size_t *used;
    size_t limit;
} FvBudget;

/* Adds to `used`, unless that would pass the limit. */
static inline bool fv_budget_take(FvBudget budget, size_t bytes)
{
    size_t used = *budget.used;
    while (used + bytes <= budget.limit)
        if (atomic_compare_exchange_weak(budget.used, &used, used + bytes))
            return true;
    return false;
}
