/* Numbers and marks as files store them. The caller keeps within the bounds of a pointer. */
#pragma once

#include "core/base.h"

#include <string.h>

enum { FV_HOST_IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ };

static inline uint32_t fv_be16(const uint8_t *at)
{
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t fv_be32(const uint8_t *at)
{
    return fv_be16(at) << 16 | fv_be16(at + 2);
}

static inline uint32_t fv_le16(const uint8_t *at)
{
    return (uint32_t)at[1] << 8 | at[0];
}

static inline uint32_t fv_le32(const uint8_t *at)
{
    return fv_le16(at + 2) << 16 | fv_le16(at);
}

/* What lies from `offset` on, which may be nothing. */
static inline FvBytes fv_bytes_from(FvBytes bytes, size_t offset)
{
    return offset < bytes.size ? (FvBytes){bytes.data + offset, bytes.size - offset} : (FvBytes){0};
}

static inline bool fv_bytes_match(FvBytes bytes, size_t offset, const char *mark, size_t size)
{
    return fv_bytes_from(bytes, offset).size >= size &&
           memcmp(bytes.data + offset, mark, size) == 0;
}

/* Whether a string literal, which may hold zeros, stands at this offset. */
#define FV_HAS_MARK(bytes, offset, literal) \
    fv_bytes_match(bytes, offset, literal, sizeof(literal) - 1)
