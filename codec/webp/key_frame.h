/* A VP8 key frame's partitions (RFC 6386), for the video engines. This runs in the daemon, and
 * trusts nothing. */
#pragma once

#include "core/base.h"

enum { FV_VP8_MAX_TOKEN_PARTITIONS = 8 };

typedef struct {
    int width, height;
    FvBytes modes; /* the first partition, which begins with the header */
    FvBytes tokens[FV_VP8_MAX_TOKEN_PARTITIONS];
    int token_count;
} FvKeyFrame;

/* False unless it is whole, and uses only what all decoders read alike. */
bool fv_key_frame_parse(FvKeyFrame *frame, FvBytes bytes);

/* Both return the size of what they write, and with NULL they only do that. */

/* The frame with the byte `mark` after each partition, and then enough zeros that a decoder which
 * reads on does not run out. */
size_t fv_key_frame_write_padded(uint8_t *output, const FvKeyFrame *frame, uint8_t mark);

/* A flat frame of the same size, whose header spells out the defaults that another's may leave
 * out. All its samples are 129, or 127 if it is darker. */
size_t fv_key_frame_write_blank(uint8_t *output, const FvKeyFrame *frame, bool is_darker);
