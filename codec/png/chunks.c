#include "codec/png/chunks.h"

#include "codec/bytes.h"

#include <isa-l/crc.h>

enum { TYPE_BYTES = 4 };

static uint32_t checksum(FvChunk chunk)
{
    return crc32_gzip_refl(0, chunk.data - TYPE_BYTES, TYPE_BYTES + chunk.size);
}

bool fv_chunk_next(FvBytes *rest, FvChunk *chunk)
{
    if (rest->size < FV_CHUNK_HEAD + FV_CHUNK_TAIL)
        return false;
    size_t size = fv_be32(rest->data);
    if (size > rest->size - FV_CHUNK_HEAD - FV_CHUNK_TAIL)
        return false;
    *chunk = (FvChunk){rest->data + FV_CHUNK_HEAD, size};
    *rest = fv_bytes_from(*rest, FV_CHUNK_HEAD + size + FV_CHUNK_TAIL);
    return true;
}

const char *fv_chunk_type(FvChunk chunk)
{
    return (const char *)chunk.data - TYPE_BYTES;
}

bool fv_chunk_is(FvChunk chunk, const char *type)
{
    return memcmp(fv_chunk_type(chunk), type, TYPE_BYTES) == 0;
}

bool fv_chunk_is_intact(FvChunk chunk)
{
    return checksum(chunk) == fv_be32(chunk.data + chunk.size);
}

size_t fv_chunks_bound(size_t size)
{
    return size + (size / FV_MAX_CHUNK + 1) * (FV_CHUNK_HEAD + FV_CHUNK_TAIL);
}

void fv_chunk_seal(FvBuffer *file, const char *type, size_t size)
{
    do {
        uint8_t *data = file->data + file->size + FV_CHUNK_HEAD;
        size_t taken = FV_MIN(size, FV_MAX_CHUNK);
        size -= taken;
        if (size > 0)
            memmove(data + taken + FV_CHUNK_TAIL + FV_CHUNK_HEAD, data + taken, size);
        fv_put_be(data - FV_CHUNK_HEAD, (uint32_t)taken, 4);
        memcpy(data - TYPE_BYTES, type, TYPE_BYTES);
        fv_put_be(data + taken, checksum((FvChunk){data, taken}), 4);
        file->size += FV_CHUNK_HEAD + taken + FV_CHUNK_TAIL;
    } while (size > 0);
}

bool fv_chunk_append(FvBuffer *file, const char *type, FvBytes data, FvError *error)
{
    if (!fv_buffer_reserve(file, file->size + fv_chunks_bound(data.size), error))
        return false;
    if (data.size > 0)
        memcpy(file->data + file->size + FV_CHUNK_HEAD, data.data, data.size);
    fv_chunk_seal(file, type, data.size);
    return true;
}
