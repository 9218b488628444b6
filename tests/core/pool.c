#include "core/pool.h"
#include "core/parallel.h"
#include "tests/core/unit.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int given, returned;
    bool exhausted;
} Slabs;

static void *give_slab(void *owner, size_t size)
{
    Slabs *slabs = owner;
    if (slabs->exhausted)
        return NULL;
    slabs->given++;
    return aligned_alloc(256, size);
}

static void take_slab(void *owner, void *memory)
{
    ((Slabs *)owner)->returned++;
    free(memory);
}

static FvPool *counted_pool(Slabs *slabs, size_t idle_limit)
{
    return fv_pool_create((FvAllocator){give_slab, take_slab, slabs}, idle_limit);
}

static void churn(void *pool, int index, int worker)
{
    enum { HELD = 16 };
    uint8_t *buffers[HELD] = {0};
    size_t sizes[HELD] = {0};
    (void)worker;
    for (int turn = 0; turn < 2000; turn++) {
        int slot = random_below(HELD), mark = index * HELD + slot;
        if (sizes[slot])
            CHECK(buffers[slot][0] == mark &&
                  memcmp(buffers[slot], buffers[slot] + 1, sizes[slot] - 1) == 0);
        fv_pool_free(pool, buffers[slot]);
        sizes[slot] = random_below(1 << random_below(15));
        buffers[slot] = fv_pool_alloc(pool, sizes[slot]);
        CHECK(buffers[slot] && (uintptr_t)buffers[slot] % 256 == 0);
        memset(buffers[slot], mark, sizes[slot]);
    }
    for (int slot = 0; slot < HELD; slot++)
        fv_pool_free(pool, buffers[slot]);
}

TEST(buffers_are_aligned_and_never_overlap_between_threads)
{
    FvPool *pool = fv_pool_create((FvAllocator){0}, 0);
    fv_parallel_set_width(4);
    fv_parallel_for(8, churn, pool);
    CHECK(fv_pool_usage(pool).used == 0 && fv_pool_usage(pool).reserved == 0);
    fv_pool_destroy(pool);
}

TEST(freed_neighbors_make_room_for_a_larger_buffer)
{
    Slabs slabs = {0};
    FvPool *pool = counted_pool(&slabs, FV_GIB);
    void *buffers[3];
    for (int i = 0; i < 3; i++)
        buffers[i] = fv_pool_alloc(pool, 20 * FV_MIB);
    fv_pool_free(pool, buffers[0]);
    fv_pool_free(pool, buffers[1]);
    void *larger = fv_pool_alloc(pool, 40 * FV_MIB);
    CHECK(larger == buffers[0] && slabs.given == 1);
    fv_pool_free(pool, larger);
    fv_pool_free(pool, buffers[2]);
    fv_pool_destroy(pool);
    CHECK(slabs.returned == 1);
}

TEST(a_pool_keeps_idle_memory_up_to_its_limit)
{
    Slabs slabs = {0};
    FvPool *pool = counted_pool(&slabs, 100 * FV_MIB);
    void *buffers[3];
    for (int i = 0; i < 3; i++)
        buffers[i] = fv_pool_alloc(pool, 60 * FV_MIB);
    for (int i = 0; i < 3; i++)
        fv_pool_free(pool, buffers[i]);
    CHECK(slabs.given == 3 && slabs.returned == 2);
    fv_pool_reserve(pool, FV_GIB);
    fv_pool_free(pool, fv_pool_alloc(pool, 50 * FV_MIB));
    CHECK(slabs.given == 3 && fv_pool_usage(pool).reserved == 64 * FV_MIB);
    fv_pool_destroy(pool);
}

TEST(a_pool_without_memory_gives_null_and_recovers)
{
    Slabs slabs = {.exhausted = true};
    FvPool *pool = counted_pool(&slabs, 0);
    CHECK(!fv_pool_alloc(pool, 1));
    slabs.exhausted = false;
    CHECK(!fv_pool_alloc(pool, SIZE_MAX) && fv_pool_usage(pool).used == 0);
    void *buffer = fv_pool_alloc(pool, 1);
    CHECK(buffer);
    fv_pool_free(pool, buffer);
    fv_pool_destroy(pool);
}
