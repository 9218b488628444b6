/* LZ77 for a plane of bytes, in the terms of lossless WebP (RFC 9649). */
#pragma once

#include "backend/codec/deflate.h"

enum {
    FV_VP8L_LITERALS = 256,
    FV_VP8L_GREENS = FV_VP8L_LITERALS + 24, /* and lengths */
    FV_VP8L_DISTANCES = 40,
    FV_VP8L_LENGTH_SHIFT = 20,
    FV_VP8L_PIECE = 1 << 16, /* the most pixels that are parsed at once */
};

/* A match's length less 1 lies above its distance code. A literal is just its value, since no match
 * is that short. */
typedef uint32_t FvVp8lToken;

static inline FvSymbol fv_vp8l_length(FvVp8lToken match)
{
    return fv_split_value(FV_VP8L_LITERALS, match >> FV_VP8L_LENGTH_SHIFT, 1);
}

static inline FvSymbol fv_vp8l_distance(FvVp8lToken match)
{
    return fv_split_value(0, (match & ((1 << FV_VP8L_LENGTH_SHIFT) - 1)) - 1, 1);
}

typedef struct {
    const uint8_t *pixels;
    size_t width;
    uint8_t green_bits[FV_VP8L_GREENS], distance_bits[FV_VP8L_DISTANCES]; /* what symbols cost */

    /* The parser's own. `recent` is zero at first. */
    uint32_t recent[1 << 12][2];
    uint32_t bits[FV_VP8L_PIECE + 1];
    FvVp8lToken last_tokens[FV_VP8L_PIECE + 1];
    uint64_t reached[FV_VP8L_PIECE / 64 + 1];
} FvVp8lParser;

/* Finds cheap tokens for `count` pixels from `start` on, and returns how many. */
size_t fv_vp8l_parse(FvVp8lParser *parser, FvVp8lToken *tokens, size_t start, size_t count);
