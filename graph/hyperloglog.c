#include "graph/hyperloglog.h"

#include <math.h>

enum { BUCKETS = 1 << FV_CENSUS_BITS };

void fv_census_merge(FvCensus *census, const FvCensus *other)
{
    for (int i = 0; i < BUCKETS; i++)
        census->rarest[i] = FV_MAX(census->rarest[i], other->rarest[i]);
}

size_t fv_census_most(const FvCensus *census)
{
    double chances = 0;
    for (int i = 0; i < BUCKETS; i++)
        chances += ldexp(1, -census->rarest[i]);
    double estimate = 0.7213 * BUCKETS * BUCKETS / chances;
    return FV_UNCOUNTED_IDS + (size_t)fmin(estimate * (1 + 6 * 1.04 / sqrt(BUCKETS)), 0x1p60);
}
