/* A memory pool: large host buffers, cut from slabs that are kept between jobs. Pinning memory, or
 * only faulting it in, costs more than most steps do. Any thread may call it. */
#pragma once

#include "core/base.h"

FV_BEGIN_C

typedef struct FvPool FvPool;

/* Where slabs come from. All NULL means ordinary memory. */
typedef struct {
    void *(*alloc)(void *owner, size_t size);
    void (*free)(void *owner, void *memory);
    void *owner;
} FvAllocator;

typedef struct {
    size_t reserved, used;
} FvPoolUsage;

/* Empty slabs go back to their allocator while more than `idle_limit` bytes are unused. */
FvPool *fv_pool_create(FvAllocator allocator, size_t idle_limit);
void fv_pool_destroy(FvPool *pool);

/* Aligned to 256 bytes and not cleared; NULL when there is none. */
void *fv_pool_alloc(FvPool *pool, size_t size);
void fv_pool_free(FvPool *pool, void *memory); /* takes NULL */
bool fv_pool_holds(FvPool *pool, const void *memory);

/* Gets slabs ahead of need, until `size` bytes or the idle limit are reserved. */
void fv_pool_reserve(FvPool *pool, size_t size);
FvPoolUsage fv_pool_usage(FvPool *pool);

FV_END_C
