#include "codec/sandbox/shared.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SMALLEST_BLOCK (256 * FV_KIB)

enum { MAX_IDLE_BLOCKS = 128 }; /* each holds a descriptor */

void fv_shared_cache_init(FvSharedCache *cache, size_t idle_limit)
{
    *cache = (FvSharedCache){.idle_limit = idle_limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&cache->idle);
}

/* Truncating frees the pages even while some helper still maps them. */
static void destroy(FvShared *block)
{
    if (block->is_pinned)
        block->offered_to->backend->host_unregister(block->offered_to, block->data);
    if (block->data != MAP_FAILED)
        munmap(block->data, block->capacity);
    if (block->descriptor >= 0) {
        (void)!ftruncate(block->descriptor, 0);
        close(block->descriptor);
    }
    free(block);
}

/* At most a quarter more, so that a block suits the next image of about the same size. */
static size_t capacity_for(size_t size)
{
    size_t step = SMALLEST_BLOCK;
    while (8 * step < size)
        step *= 2;
    return FV_ROUND_UP(FV_MAX(size, 1), step);
}

static FvShared *create(FvSharedCache *cache, const char *client, size_t size)
{
    FvShared *block = malloc(sizeof *block);
    if (!block)
        return NULL;
    *block = (FvShared){.data = MAP_FAILED,
                        .size = size,
                        .capacity = capacity_for(size),
                        .descriptor = memfd_create("fovea", MFD_CLOEXEC),
                        .cache = cache};
    snprintf(block->client, sizeof block->client, "%s", client);
    if (block->descriptor >= 0 && ftruncate(block->descriptor, (off_t)block->capacity) == 0)
        block->data = mmap(NULL, block->capacity, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
                           block->descriptor, 0);
    if (block->data == MAP_FAILED) {
        destroy(block);
        return NULL;
    }
    pthread_mutex_lock(&cache->lock);
    block->id = ++cache->last_id;
    cache->usage.reserved += block->capacity;
    cache->usage.used += size;
    pthread_mutex_unlock(&cache->lock);
    return block;
}

/* The smallest that fits, and of those one that is pinned only if it has to be. */
static FvShared *reuse(FvSharedCache *cache, const char *client, size_t size, bool for_device)
{
    FvShared *best = NULL, *block;
    pthread_mutex_lock(&cache->lock);
    TAILQ_FOREACH(block, &cache->idle, link)
    {
        if (block->capacity < size || block->capacity > 2 * capacity_for(size) ||
            strcmp(block->client, client) != 0)
            continue;
        if (!best || block->capacity < best->capacity ||
            (block->capacity == best->capacity && best->is_pinned != for_device &&
             block->is_pinned == for_device))
            best = block;
    }
    if (best) {
        TAILQ_REMOVE(&cache->idle, best, link);
        cache->idle_count--;
        cache->usage.used += best->size = size;
    }
    pthread_mutex_unlock(&cache->lock);
    return best;
}

FvShared *fv_shared_take(FvSharedCache *cache, const char *client, size_t size, FvDevice *device,
                         FvError *error)
{
    bool pins = device && device->backend->host_register;
    FvShared *block = reuse(cache, client, size, pins);
    if (!block && !(block = create(cache, client, size))) {
        fv_out_of_memory(error);
        return NULL;
    }
    if (pins && !block->offered_to) {
        block->offered_to = device;
        block->is_pinned = device->backend->host_register(device, block->data, block->capacity);
    }
    return block;
}

static FvShared *take_surplus(FvSharedCache *cache)
{
    pthread_mutex_lock(&cache->lock);
    bool is_over = cache->usage.reserved - cache->usage.used > cache->idle_limit ||
                   cache->idle_count > MAX_IDLE_BLOCKS;
    FvShared *oldest = is_over ? TAILQ_LAST(&cache->idle, FvSharedList) : NULL;
    if (oldest) {
        TAILQ_REMOVE(&cache->idle, oldest, link);
        cache->idle_count--;
        cache->usage.reserved -= oldest->capacity;
    }
    pthread_mutex_unlock(&cache->lock);
    return oldest;
}

static void trim(FvSharedCache *cache)
{
    for (FvShared *block; (block = take_surplus(cache));)
        destroy(block);
}

void fv_shared_free(FvShared *block)
{
    if (!block)
        return;
    FvSharedCache *cache = block->cache;
    pthread_mutex_lock(&cache->lock);
    cache->usage.used -= block->size;
    cache->idle_count++;
    if (block->capacity > cache->idle_limit) /* it would push out all others, and then go too */
        TAILQ_INSERT_TAIL(&cache->idle, block, link);
    else
        TAILQ_INSERT_HEAD(&cache->idle, block, link);
    pthread_mutex_unlock(&cache->lock);
    trim(cache);
}

void fv_shared_cache_clear(FvSharedCache *cache)
{
    cache->idle_limit = 0;
    trim(cache);
}

FvPoolUsage fv_shared_cache_usage(FvSharedCache *cache)
{
    pthread_mutex_lock(&cache->lock);
    FvPoolUsage usage = cache->usage;
    pthread_mutex_unlock(&cache->lock);
    return usage;
}
