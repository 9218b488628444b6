#include "codec/buffer.h"

#include <string.h>

void *fv_take_memory(FvPool *pool, size_t size, FvError *error)
{
    void *memory = fv_pool_alloc(pool, size);
    if (!memory)
        fv_out_of_memory(error);
    return memory;
}

static void move_to(FvBuffer *buffer, uint8_t *data, size_t capacity)
{
    if (buffer->size)
        memcpy(data, buffer->data, buffer->size);
    fv_pool_free(buffer->pool, buffer->data);
    buffer->data = data;
    buffer->capacity = capacity;
}

bool fv_buffer_reserve(FvBuffer *buffer, size_t capacity, FvError *error)
{
    if (capacity <= buffer->capacity)
        return true;
    capacity = FV_MAX(capacity, buffer->capacity + buffer->capacity / 2);
    uint8_t *data = fv_take_memory(buffer->pool, capacity, error);
    if (!data)
        return false;
    move_to(buffer, data, capacity);
    return true;
}

bool fv_buffer_append(FvBuffer *buffer, const void *bytes, size_t size, FvError *error)
{
    if (!fv_buffer_reserve(buffer, buffer->size + size, error))
        return false;
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

bool fv_buffer_insert(FvBuffer *buffer, size_t offset, FvBytes bytes, FvError *error)
{
    if (!fv_buffer_reserve(buffer, buffer->size + bytes.size, error))
        return false;
    memmove(buffer->data + offset + bytes.size, buffer->data + offset, buffer->size - offset);
    memcpy(buffer->data + offset, bytes.data, bytes.size);
    buffer->size += bytes.size;
    return true;
}

void fv_buffer_trim(FvBuffer *buffer)
{
    if (buffer->capacity < FV_MIB || buffer->size > buffer->capacity / 8)
        return;
    uint8_t *data = fv_pool_alloc(buffer->pool, buffer->size);
    if (data)
        move_to(buffer, data, buffer->size);
}

void fv_buffer_free(FvBuffer *buffer)
{
    fv_pool_free(buffer->pool, buffer->data);
    *buffer = (FvBuffer){.pool = buffer->pool};
}
