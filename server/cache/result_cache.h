/* The result cache: an LRU cache of replies made from sources, in memory and on disk. A thread of
 * its own writes them after the reply. Any thread may call it. */
#pragma once

#include "server/cache/result.h"

typedef struct FvResultCache FvResultCache;

typedef enum { FV_CACHE_HIT, FV_CACHE_MISS, FV_CACHE_COLLAPSED, FV_CACHE_OUTCOMES } FvCacheOutcome;

typedef struct {
    size_t memory_bytes, disk_bytes;
    uint64_t outcomes[FV_CACHE_OUTCOMES];
} FvResultCacheUsage;

/* The part of the setting `memory` that it takes; 0 where it keeps nothing. */
size_t fv_result_cache_budget(const FvSettings *settings);
/* Where the disk cannot be used, it logs why and keeps to memory. */
FvResultCache *fv_result_cache_open(const FvSettings *settings, FvError *error);
/* Writes what is pending first. Takes NULL. */
void fv_result_cache_close(FvResultCache *cache);

/* These give a reference, or NULL. The first looks only in memory, and does not block. */
FvResult *fv_result_cache_find(FvResultCache *cache, FvHex key);
FvResult *fv_result_cache_load(FvResultCache *cache, FvHex key);
/* Copies the content, and keeps it under the key if there is room. NULL without memory. */
FvResult *fv_result_cache_add(FvResultCache *cache, FvHex key, const FvResultContent *content);
void fv_result_cache_release(FvResultCache *cache, FvResult *result); /* takes NULL */

void fv_result_cache_count(FvResultCache *cache, FvCacheOutcome outcome);
FvResultCacheUsage fv_result_cache_usage(FvResultCache *cache);
