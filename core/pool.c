#include "core/pool.h"

#include <pthread.h>
#include <stdlib.h>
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
typedef struct Extent {
    struct Extent *next; /* by address */
    size_t offset, size;
} Extent;

typedef struct Slab {
    struct Slab *next; /* oldest first, so that the newest ones fall empty */
    uint8_t *memory;
    size_t size, used;
    Extent *extents;
} Slab;

struct FvPool {
    FvSlabSource source;
    size_t idle_limit;
    pthread_mutex_t lock; /* guards the rest; never held while the source works */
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
    slab->memory = pool->source.alloc ? pool->source.alloc(pool->source.owner, slab->size)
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
        if (pool->source.free)
            pool->source.free(pool->source.owner, slab->memory);
        else
            munmap(slab->memory, slab->size);
        free(slab); /* extents still in use are leaks, and left for a sanitizer to show */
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

/* Puts `extent` in the first gap that holds it. */
static void *take_extent(FvPool *pool, Slab *slab, Extent *extent)
{
    if (slab->size - slab->used < extent->size)
        return NULL;
    size_t offset = 0;
    Extent **link = &slab->extents;
    for (; *link && (*link)->offset - offset < extent->size; link = &(*link)->next)
        offset = (*link)->offset + (*link)->size;
    if (slab->size - offset < extent->size)
        return NULL;
    extent->offset = offset;
    extent->next = *link;
    *link = extent;
    slab->used += extent->size;
    pool->usage.used += extent->size;
    return slab->memory + offset;
}

static void return_extent(FvPool *pool, Slab *slab, size_t offset)
{
    Extent **link = &slab->extents;
    while (*link && (*link)->offset != offset)
        link = &(*link)->next;
    Extent *extent = *link;
    if (!extent)
        abort(); /* freed twice */
    *link = extent->next;
    slab->used -= extent->size;
    pool->usage.used -= extent->size;
    ASAN_POISON_MEMORY_REGION(slab->memory + offset, extent->size);
    free(extent);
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

FvPool *fv_pool_create(FvSlabSource source, size_t idle_limit)
{
    FvPool *pool = malloc(sizeof *pool);
    if (pool)
        *pool = (FvPool){source, idle_limit, .lock = PTHREAD_MUTEX_INITIALIZER};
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
    Extent *extent = size <= LARGEST_BUFFER ? malloc(sizeof *extent) : NULL;
    if (!extent)
        return NULL;
    extent->size = FV_ROUND_UP(FV_MAX(size, 1) + RED_ZONE, ALIGNMENT);

    void *memory = NULL;
    pthread_mutex_lock(&pool->lock);
    for (Slab *slab = pool->slabs; slab && !memory; slab = slab->next)
        memory = take_extent(pool, slab, extent);
    pthread_mutex_unlock(&pool->lock);

    Slab *fresh = memory ? NULL : slab_create(pool, extent->size);
    if (fresh) {
        pthread_mutex_lock(&pool->lock);
        append_slab(pool, fresh);
        memory = take_extent(pool, fresh, extent);
        pthread_mutex_unlock(&pool->lock);
    }
    if (!memory) {
        free(extent);
        return NULL;
    }
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void fv_pool_free(FvPool *pool, void *memory)
{
    if (!memory)
        return;
    pthread_mutex_lock(&pool->lock);
    Slab *slab = pool->slabs;
    while (slab && (uintptr_t)memory - (uintptr_t)slab->memory >= slab->size)
        slab = slab->next;
    if (!slab)
        abort(); /* not ours */
    return_extent(pool, slab, (size_t)((uint8_t *)memory - slab->memory));
    Slab *surplus = take_surplus(pool);
    pthread_mutex_unlock(&pool->lock);
    destroy_slabs(pool, surplus);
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
