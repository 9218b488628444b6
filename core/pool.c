#include "core/pool.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 1 }; /* rounds up to a gap after each buffer */
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
enum { RED_ZONE = 0 };
#endif

#define ALIGNMENT ((size_t)256)
#define SLAB_SIZE (64 * FV_MIB)
#define LARGEST_BUFFER (SIZE_MAX / 4)

/* A buffer in use. The gaps between them are what is free. */
typedef struct {
    size_t offset, size;
} Extent;

typedef struct Slab {
    struct Slab *next; /* oldest first, so that the newest ones fall empty */
    uint8_t *memory;
    size_t size, used;
    Extent *extents; /* by offset. A batch has thousands, and an array is quick to search */
    int count, capacity;
} Slab;

struct FvPool {
    FvAllocator allocator;
    size_t idle_limit;
    pthread_mutex_t lock; /* guards the rest; never held while the allocator works */
    Slab *slabs;
    FvPoolUsage usage;
};

static void *map_pages(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

static Slab *slab_create(const FvPool *pool, size_t least_size)
{
    Slab *slab = calloc(1, sizeof *slab);
    if (!slab)
        return NULL;
    /* Coarse sizes, so that a slab that is kept suits the next image of about the same size. */
    slab->size = pool->idle_limit ? FV_ROUND_UP(least_size, SLAB_SIZE) : least_size;
    slab->memory = pool->allocator.alloc ? pool->allocator.alloc(pool->allocator.owner, slab->size)
                                         : map_pages(slab->size);
    if (!slab->memory) {
        free(slab);
        return NULL;
    }
    ASAN_POISON_MEMORY_REGION(slab->memory, slab->size);
    return slab;
}

static void destroy_slabs(const FvPool *pool, Slab *slabs)
{
    while (slabs) {
        Slab *slab = slabs;
        slabs = slab->next;
        ASAN_UNPOISON_MEMORY_REGION(slab->memory, slab->size);
        if (pool->allocator.free)
            pool->allocator.free(pool->allocator.owner, slab->memory);
        else
            munmap(slab->memory, slab->size);
        if (slab->count == 0) /* or else there is a leak, which a sanitizer is left to show */
            free(slab->extents);
        free(slab);
    }
}

static void append_slab(FvPool *pool, Slab *slab)
{
    Slab **end = &pool->slabs;
    while (*end)
        end = &(*end)->next;
    *end = slab;
    pool->usage.reserved += slab->size;
}

static bool make_room_for_extent(Slab *slab)
{
    if (slab->count < slab->capacity)
        return true;
    int capacity = 2 * slab->capacity + 64;
    Extent *extents = realloc(slab->extents, capacity * sizeof *extents);
    if (extents) {
        slab->extents = extents;
        slab->capacity = capacity;
    }
    return extents != NULL;
}

/* From the first gap that holds it. */
static void *take_extent(FvPool *pool, Slab *slab, size_t size)
{
    if (slab->size - slab->used < size || !make_room_for_extent(slab))
        return NULL;
    size_t offset = 0;
    Extent *at = slab->extents, *end = at + slab->count;
    for (; at < end && at->offset - offset < size; at++)
        offset = at->offset + at->size;
    if (slab->size - offset < size)
        return NULL;
    memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
    *at = (Extent){offset, size};
    slab->count++;
    slab->used += size;
    pool->usage.used += size;
    return slab->memory + offset;
}

static int by_offset(const void *a, const void *b)
{
    size_t first = ((const Extent *)a)->offset, second = ((const Extent *)b)->offset;
    return (first > second) - (first < second);
}

static void return_extent(FvPool *pool, Slab *slab, size_t offset)
{
    Extent *extent =
        bsearch(&(Extent){.offset = offset}, slab->extents, slab->count, sizeof *extent, by_offset);
    if (!extent)
        abort(); /* freed twice */
    slab->used -= extent->size;
    pool->usage.used -= extent->size;
    ASAN_POISON_MEMORY_REGION(slab->memory + offset, extent->size);
    slab->count--;
    memmove(extent, extent + 1, (size_t)(slab->extents + slab->count - extent) * sizeof *extent);
}

static Slab *slab_of(const FvPool *pool, const void *memory)
{
    Slab *slab = pool->slabs;
    while (slab && (uintptr_t)memory - (uintptr_t)slab->memory >= slab->size)
        slab = slab->next;
    return slab;
}

/* Unlinks empty slabs, the newest first, while too much is idle. */
static Slab *take_surplus(FvPool *pool)
{
    Slab *surplus = NULL;
    while (pool->usage.reserved - pool->usage.used > pool->idle_limit) {
        Slab **newest_empty = NULL;
        for (Slab **link = &pool->slabs; *link; link = &(*link)->next)
            if (!(*link)->used)
                newest_empty = link;
        if (!newest_empty)
            break;
        Slab *slab = *newest_empty;
        *newest_empty = slab->next;
        pool->usage.reserved -= slab->size;
        slab->next = surplus;
        surplus = slab;
    }
    return surplus;
}

FvPool *fv_pool_create(FvAllocator allocator, size_t idle_limit)
{
    FvPool *pool = malloc(sizeof *pool);
    if (pool)
        *pool = (FvPool){allocator, idle_limit, .lock = PTHREAD_MUTEX_INITIALIZER};
    return pool;
}

void fv_pool_destroy(FvPool *pool)
{
    if (!pool)
        return;
    destroy_slabs(pool, pool->slabs);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void *fv_pool_alloc(FvPool *pool, size_t size)
{
    if (size > LARGEST_BUFFER)
        return NULL;
    size_t rounded = FV_ROUND_UP(FV_MAX(size, 1) + RED_ZONE, ALIGNMENT);

    void *memory = NULL;
    pthread_mutex_lock(&pool->lock);
    for (Slab *slab = pool->slabs; slab && !memory; slab = slab->next)
        memory = take_extent(pool, slab, rounded);
    pthread_mutex_unlock(&pool->lock);

    Slab *fresh = memory ? NULL : slab_create(pool, rounded);
    if (fresh) {
        pthread_mutex_lock(&pool->lock);
        append_slab(pool, fresh);
        memory = take_extent(pool, fresh, rounded);
        pthread_mutex_unlock(&pool->lock);
    }
    if (!memory)
        return NULL;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void fv_pool_free(FvPool *pool, void *memory)
{
    if (!memory)
        return;
    pthread_mutex_lock(&pool->lock);
    Slab *slab = slab_of(pool, memory);
    if (!slab)
        abort(); /* not ours */
    return_extent(pool, slab, (size_t)((uint8_t *)memory - slab->memory));
    Slab *surplus = take_surplus(pool);
    pthread_mutex_unlock(&pool->lock);
    destroy_slabs(pool, surplus);
}

bool fv_pool_holds(FvPool *pool, const void *memory)
{
    pthread_mutex_lock(&pool->lock);
    bool holds = slab_of(pool, memory) != NULL;
    pthread_mutex_unlock(&pool->lock);
    return holds;
}

void fv_pool_reserve(FvPool *pool, size_t size)
{
    for (;;) {
        size_t reserved = fv_pool_usage(pool).reserved;
        if (reserved >= size || reserved + SLAB_SIZE > pool->idle_limit)
            return;
        Slab *slab = slab_create(pool, SLAB_SIZE);
        if (!slab)
            return;
        pthread_mutex_lock(&pool->lock);
        append_slab(pool, slab);
        pthread_mutex_unlock(&pool->lock);
    }
}

FvPoolUsage fv_pool_usage(FvPool *pool)
{
    pthread_mutex_lock(&pool->lock);
    FvPoolUsage usage = pool->usage;
    pthread_mutex_unlock(&pool->lock);
    return usage;
}
