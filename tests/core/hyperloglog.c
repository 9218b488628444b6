#include "graph/hyperloglog.h"
#include "tests/core/unit.h"

TEST(a_census_bounds_the_different_ids_closely_whatever_their_spacing)
{
    enum { IDS = 300000 };
    static const uint64_t gaps[] = {1, 1000, 1 << 20, 1ULL << 32, 29999999989};
    for (int i = 0; i < FV_COUNT(gaps); i++) {
        FvHyperLogLog all = {0}, upper_half = {0};
        for (uint64_t n = 0; n < IDS * 3 / 4; n++) {
            fv_hyperloglog_add(&all, FV_UNCOUNTED_IDS + n * gaps[i]);
            fv_hyperloglog_add(&upper_half, FV_UNCOUNTED_IDS + (IDS - 1 - n) * gaps[i]);
        }
        fv_hyperloglog_merge(&all, &upper_half);
        size_t most = fv_hyperloglog_bound(&all) - FV_UNCOUNTED_IDS;
        CHECK(most >= IDS && most < IDS * 3 / 2);
    }
}
