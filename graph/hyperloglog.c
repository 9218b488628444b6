#include "graph/hyperloglog.h"

#include <math.h>

enum { BUCKETS = 1 << FV_HYPERLOGLOG_BITS };

void fv_hyperloglog_merge(FvHyperLogLog *sketch, const FvHyperLogLog *other)
{
    for (int i = 0; i < BUCKETS; i++)
        sketch->rarest[i] = FV_MAX(sketch->rarest[i], other->rarest[i]);
}

size_t fv_hyperloglog_bound(const FvHyperLogLog *sketch)
{
    double chances = 0;
    for (int i = 0; i < BUCKETS; i++)
        chances += ldexp(1, -sketch->rarest[i]);
    double estimate = 0.7213 * BUCKETS * BUCKETS / chances;
    return FV_UNCOUNTED_IDS + (size_t)fmin(estimate * (1 + 6 * 1.04 / sqrt(BUCKETS)), 0x1p60);
}
