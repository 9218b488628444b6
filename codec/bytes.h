/* Numbers and marks as files store them. The caller keeps within the bounds of a pointer. */
#pragma once

#include "core/base.h"

#include <endian.h>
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

/* One load, for inner loops. */
static inline uint64_t fv_le64(const uint8_t *at)
{
    uint64_t bytes = 0;
    memcpy(&bytes, at, sizeof bytes);
    return le64toh(bytes);
}

/* How many of the first `most` bytes are the same in both. */
static inline size_t fv_common_prefix(const uint8_t *a, const uint8_t *b, size_t most)
{
    size_t length = 0;
    for (; length + 8 <= most; length += 8) {
        uint64_t differences = fv_le64(a + length) ^ fv_le64(b + length);
        if (differences)
            return length + (size_t)__builtin_ctzll(differences) / 8;
    }
    while (length < most && a[length] == b[length])
        length++;
    return length;
}

/* What lies from `offset` on, which may be nothing. */
static inline FvBytes fv_bytes_from(FvBytes bytes, size_t offset)
{
    return offset < bytes.size ? (FvBytes){bytes.data + offset, bytes.size - offset} : (FvBytes){0};
}

/* An unsigned number of up to 8 bytes, or 0 where it would reach past the end. */
static inline uint64_t fv_number_at(FvBytes bytes, size_t offset, size_t size, bool big_endian)
{
    if (fv_bytes_from(bytes, offset).size < size)
        return 0;
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | bytes.data[offset + (big_endian ? i : size - 1 - i)];
    return number;
}

/* Both write an unsigned number of up to 8 bytes, and return where it ends. */
static inline uint8_t *fv_put_le(uint8_t *at, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        *at++ = (uint8_t)(number >> 8 * i);
    return at;
}

static inline uint8_t *fv_put_be(uint8_t *at, uint64_t number, size_t size)
{
    while (size-- > 0)
        *at++ = (uint8_t)(number >> 8 * size);
    return at;
}

/* One of a row of numbers of up to 16 bits each, packed from the top bit of each byte. */
static inline uint32_t fv_packed_at(const uint8_t *row, size_t index, int bits)
{
    size_t first = index * (size_t)bits, end = first + (size_t)bits;
    uint32_t window = 0;
    for (size_t i = first / 8; i < FV_DIV_UP(end, 8); i++)
        window = window << 8 | row[i];
    return window >> (-end % 8) & ((1U << bits) - 1);
}

static inline bool fv_bytes_match(FvBytes bytes, size_t offset, const char *mark, size_t size)
{
    return fv_bytes_from(bytes, offset).size >= size &&
           memcmp(bytes.data + offset, mark, size) == 0;
}

/* Whether these two bytes announce deflate with a window within 32 KiB, and no dictionary. */
static inline bool fv_is_zlib_header(uint32_t header)
{
    return (header & 0x8F20) == 0x0800 && header % 31 == 0;
}

/* Whether a string literal, which may hold zeros, stands at this offset. */
#define FV_HAS_MARK(bytes, offset, literal) \
    fv_bytes_match(bytes, offset, literal, sizeof(literal) - 1)
