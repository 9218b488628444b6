#include "graph/hyperloglog.h"

#include <math.h>

enum { BUCKETS = 1 << FV_HYPERLOGLOG_BITS };

void fv_hyperloglog_merge(FvHyperLogLog *sketch, const FvHyperLogLog *other)
{
    for (int i = 0; i < BUCKETS; i++)
        sketch->registers[i] = FV_MAX(sketch->registers[i], other->registers[i]);
}

size_t fv_hyperloglog_bound(const FvHyperLogLog *sketch)
{
    double harmonic_sum = 0;
    for (int i = 0; i < BUCKETS; i++)
        harmonic_sum += ldexp(1, -sketch->registers[i]);
    double estimate = 0.7213 * BUCKETS * BUCKETS / harmonic_sum;
    return FV_UNCOUNTED_IDS + (size_t)fmin(estimate * (1 + 6 * 1.04 / sqrt(BUCKETS)), 0x1p60);
}
