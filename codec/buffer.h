/* Bytes from a pool that can grow: a file as it is written. It belongs to one thread at a time. */
#pragma once

#include "core/error.h"
#include "core/pool.h"

/* With only its pool set, it is empty. */
typedef struct {
    FvPool *pool;
    uint8_t *data;
    size_t size, capacity;
} FvBuffer;

/* Makes room for `capacity` bytes in all, and keeps the first `size`. `data` may move. */
bool fv_buffer_reserve(FvBuffer *buffer, size_t capacity, FvError *error);
bool fv_buffer_append(FvBuffer *buffer, const void *bytes, size_t size, FvError *error);
bool fv_buffer_insert(FvBuffer *buffer, size_t offset, FvBytes bytes, FvError *error);
/* Moves the bytes to a smaller block where most of a large one would lie idle. */
void fv_buffer_trim(FvBuffer *buffer);
void fv_buffer_free(FvBuffer *buffer); /* leaves it empty */

/* As fv_pool_alloc, but a failure is recorded. */
void *fv_take_memory(FvPool *pool, size_t size, FvError *error);
