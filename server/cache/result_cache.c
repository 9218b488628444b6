#include "server/cache/result_cache.h"

#include "core/clock.h"
#include "server/cache/disk.h"
#include "server/common/log.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUCKETS = 1 << 14, BATCH = 64, TOUCH_SECONDS = 60, GATHER_MICROSECONDS = 20000 };
/* The kernel's page cache serves the rest at little more cost. */
#define MOST_LISTED_BYTES (32 * FV_MIB)
#define BATCH_BYTES (4 * FV_MIB)

typedef TAILQ_HEAD(List, FvResult) List;
typedef LIST_HEAD(Bucket, FvResult) Bucket;

struct FvResultCache {
    size_t budget, listed_limit, largest;
    FvResultFile *file; /* or NULL; with it there is a writer */
    pthread_t writer;
    atomic_size_t live_bytes; /* also of results that only replies or the writer still hold */
    atomic_ullong outcomes[FV_CACHE_OUTCOMES];

    pthread_mutex_t lock; /* guards the rest, and the cache's own part of each result */
    pthread_cond_t woken;
    bool is_closed;
    size_t listed_bytes;
    List lru, queue; /* the oldest first; each holds a reference */
    Bucket buckets[BUCKETS];
};

static size_t bytes_of(const FvResult *result)
{
    return sizeof *result + result->record_size;
}

void fv_result_cache_release(FvResultCache *cache, FvResult *result)
{
    if (!result || --result->references > 0)
        return;
    cache->live_bytes -= bytes_of(result);
    free(result);
}

/* ---- In memory. These are called under the lock. ---- */

static Bucket *bucket_of(FvResultCache *cache, FvHex key)
{
    return &cache->buckets[strtoul(key.text + FV_HEX_LENGTH - 4, NULL, 16) % BUCKETS];
}

static FvResult *look_up(FvResultCache *cache, FvHex key)
{
    FvResult *result = LIST_FIRST(bucket_of(cache, key));
    while (result && strcmp(result->key.text, key.text) != 0)
        result = LIST_NEXT(result, in_bucket);
    return result;
}

static void unlist(FvResultCache *cache, FvResult *result)
{
    LIST_REMOVE(result, in_bucket);
    TAILQ_REMOVE(&cache->lru, result, in_lru);
    cache->listed_bytes -= bytes_of(result);
    fv_result_cache_release(cache, result);
}

/* Has the writer store the result, or note that it is still in use. */
static void touch(FvResultCache *cache, FvResult *result)
{
    double now = fv_now();
    if (!cache->file || result->is_queued ||
        (result->touched > 0 && now - result->touched < TOUCH_SECONDS))
        return;
    result->touched = now;
    result->is_queued = true;
    result->references++;
    TAILQ_INSERT_TAIL(&cache->queue, result, in_queue);
    pthread_cond_signal(&cache->woken);
}

static void keep(FvResultCache *cache, FvResult *result)
{
    FvResult *old = look_up(cache, result->key);
    if (old)
        unlist(cache, old);
    if (bytes_of(result) > cache->largest || cache->live_bytes > cache->budget)
        return;
    touch(cache, result);
    if (bytes_of(result) > cache->listed_limit / 4)
        return;
    cache->listed_bytes += bytes_of(result);
    while (cache->listed_bytes > cache->listed_limit)
        unlist(cache, TAILQ_FIRST(&cache->lru)); // NOLINT(clang-analyzer-unix.Malloc): it unlinks
    result->references++;
    LIST_INSERT_HEAD(bucket_of(cache, result->key), result, in_bucket);
    TAILQ_INSERT_TAIL(&cache->lru, result, in_lru);
}

/* ---- For requests and jobs ---- */

FvResult *fv_result_cache_find(FvResultCache *cache, FvHex key)
{
    pthread_mutex_lock(&cache->lock);
    FvResult *result = look_up(cache, key);
    if (result) {
        result->references++;
        TAILQ_REMOVE(&cache->lru, result, in_lru);
        TAILQ_INSERT_TAIL(&cache->lru, result, in_lru);
        touch(cache, result);
    }
    pthread_mutex_unlock(&cache->lock);
    return result;
}

static FvResult *adopt(FvResultCache *cache, FvResult *result)
{
    if (!result)
        return NULL;
    cache->live_bytes += bytes_of(result);
    pthread_mutex_lock(&cache->lock);
    keep(cache, result);
    pthread_mutex_unlock(&cache->lock);
    return result;
}

/* Where slow readers hold the whole budget, a job computes the result, within the jobs' budget. */
FvResult *fv_result_cache_load(FvResultCache *cache, FvHex key)
{
    FvResult *result = fv_result_cache_find(cache, key);
    size_t live = cache->live_bytes;
    if (result || !cache->file || live >= cache->budget)
        return result;
    return adopt(cache, fv_result_file_read(cache->file, key, cache->budget - live));
}

FvResult *fv_result_cache_add(FvResultCache *cache, FvHex key, const FvResultContent *content)
{
    return adopt(cache, fv_result_make(key, content));
}

void fv_result_cache_count(FvResultCache *cache, FvCacheOutcome outcome)
{
    cache->outcomes[outcome]++;
}

FvResultCacheUsage fv_result_cache_usage(FvResultCache *cache)
{
    FvResultCacheUsage usage = {.memory_bytes = cache->live_bytes,
                                .disk_bytes = cache->file ? fv_result_file_bytes(cache->file) : 0};
    for (int i = 0; i < FV_CACHE_OUTCOMES; i++)
        usage.outcomes[i] = cache->outcomes[i];
    return usage;
}

/* ---- The writer ---- */

/* 0 once the cache is closed and nothing is left. Results gather for a moment, since each commit
 * empties the reader's page cache, and so slows the next request. */
static int take_batch(FvResultCache *cache, FvResult **batch)
{
    int count = 0;
    pthread_mutex_lock(&cache->lock);
    while (TAILQ_EMPTY(&cache->queue) && !cache->is_closed) {
        pthread_cond_wait(&cache->woken, &cache->lock);
        pthread_mutex_unlock(&cache->lock);
        usleep(GATHER_MICROSECONDS);
        pthread_mutex_lock(&cache->lock);
    }
    for (size_t bytes = 0; !TAILQ_EMPTY(&cache->queue) && count < BATCH && bytes < BATCH_BYTES;) {
        FvResult *result = batch[count++] = TAILQ_FIRST(&cache->queue);
        TAILQ_REMOVE(&cache->queue, result, in_queue);
        result->is_queued = false;
        bytes += result->record_size;
    }
    pthread_mutex_unlock(&cache->lock);
    return count;
}

static void *write_behind(void *argument)
{
    FvResultCache *cache = argument;
    pthread_setname_np(pthread_self(), "fovea-cache");
    FvResult *batch[BATCH];
    for (int count; (count = take_batch(cache, batch)) > 0;) {
        fv_result_file_write(cache->file, batch, count);
        for (int i = 0; i < count; i++)
            fv_result_cache_release(cache, batch[i]);
    }
    return NULL;
}

size_t fv_result_cache_budget(const FvSettings *settings)
{
    return settings->source.count > 0 && settings->result_cache > 0 ? settings->memory / 16 : 0;
}

static void open_file(FvResultCache *cache, const FvSettings *settings)
{
    FvError error = {0};
    if (settings->cache_dir)
        cache->file = fv_result_file_open(settings->cache_dir, settings->result_cache, &error);
    if (cache->file && pthread_create(&cache->writer, NULL, write_behind, cache) == 0)
        return;
    fv_result_file_close(cache->file);
    cache->file = NULL;
    fv_log_line(FV_LOG_WARNING, "keeping results only in memory; check cache-dir. %s",
                error.detail);
}

FvResultCache *fv_result_cache_open(const FvSettings *settings, FvError *error)
{
    FvResultCache *cache = fv_calloc(sizeof *cache, error);
    if (!cache)
        return NULL;
    cache->budget = fv_result_cache_budget(settings);
    cache->listed_limit =
        FV_MIN(FV_MIN(cache->budget / 2, MOST_LISTED_BYTES), settings->result_cache);
    cache->largest = FV_MIN(cache->budget, settings->result_cache) / 4;
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->woken, NULL);
    TAILQ_INIT(&cache->lru);
    TAILQ_INIT(&cache->queue);
    if (cache->budget > 0)
        open_file(cache, settings);
    return cache;
}

void fv_result_cache_close(FvResultCache *cache)
{
    if (!cache)
        return;
    pthread_mutex_lock(&cache->lock);
    cache->is_closed = true;
    pthread_cond_signal(&cache->woken);
    pthread_mutex_unlock(&cache->lock);
    if (cache->file)
        pthread_join(cache->writer, NULL);
    fv_result_file_close(cache->file);
    for (FvResult *result = TAILQ_FIRST(&cache->lru), *next; result; result = next) {
        next = TAILQ_NEXT(result, in_lru);
        fv_result_cache_release(cache, result);
    }
    free(cache);
}
