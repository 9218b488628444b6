/* About how many different ids a list of edges has, in a kilobyte (HyperLogLog). Without it, a job
 * with sparse ids would have to be planned for two new vertices on every edge. Zeroed, it is
 * empty. */
#pragma once

#include "core/base.h"

enum { FV_HYPERLOGLOG_BITS = 10 };
/* Ids under this are taken to be all there, which spares most files the hashing. */
enum { FV_UNCOUNTED_IDS = 1 << 22 };

typedef struct {
    /* The most leading zeros among each bucket's hashes, plus 1. */
    uint8_t registers[1 << FV_HYPERLOGLOG_BITS];
} FvHyperLogLog;

static inline void fv_hyperloglog_add(FvHyperLogLog *sketch, uint64_t id)
{
    if (id < FV_UNCOUNTED_IDS)
        return;
    uint64_t hash = (id ^ id >> 29) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    uint8_t rank = (uint8_t)(__builtin_clzll(hash << FV_HYPERLOGLOG_BITS | 1) + 1);
    uint8_t *bucket = &sketch->registers[hash >> (64 - FV_HYPERLOGLOG_BITS)];
    if (rank > *bucket)
        *bucket = rank;
}

void fv_hyperloglog_merge(FvHyperLogLog *sketch, const FvHyperLogLog *other);

/* Six standard errors over the estimate. */
size_t fv_hyperloglog_bound(const FvHyperLogLog *sketch);
