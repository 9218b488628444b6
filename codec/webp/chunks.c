#include "codec/webp/chunks.h"

bool fv_riff_next(FvBytes bytes, uint64_t *offset, FvBytes *chunk)
{
    FvBytes rest = fv_bytes_from(bytes, *offset);
    if (rest.size < FV_RIFF_HEAD || fv_le32(rest.data + 4) > rest.size - FV_RIFF_HEAD)
        return false;
    *chunk = (FvBytes){rest.data + FV_RIFF_HEAD, fv_le32(rest.data + 4)};
    *offset += FV_RIFF_HEAD + FV_ROUND_UP(chunk->size, 2);
    return true;
}

bool fv_riff_is(FvBytes chunk, const char *type)
{
    return memcmp(chunk.data - FV_RIFF_HEAD, type, 4) == 0;
}

FvBytes fv_webp_find_chunk(FvBytes file, const char *type)
{
    uint64_t offset = FV_WEBP_FIRST_CHUNK;
    for (FvBytes chunk; fv_riff_next(file, &offset, &chunk);)
        if (fv_riff_is(chunk, type))
            return chunk;
    return (FvBytes){0};
}

FvBytes fv_webp_bitstream(FvBytes bytes, uint64_t offset)
{
    const uint8_t *start = NULL;
    for (FvBytes chunk; fv_riff_next(bytes, &offset, &chunk);) {
        bool has_colors = fv_riff_is(chunk, "VP8 ") || fv_riff_is(chunk, "VP8L");
        if (!start && (has_colors || fv_riff_is(chunk, "ALPH")))
            start = chunk.data - FV_RIFF_HEAD;
        if (has_colors)
            return (FvBytes){start, (size_t)(bytes.data + FV_MIN(offset, bytes.size) - start)};
    }
    return (FvBytes){0};
}
