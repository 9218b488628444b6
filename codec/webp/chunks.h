/* WebP's RIFF container. */
#pragma once

#include "codec/bytes.h"

enum { FV_RIFF_HEAD = 8, FV_WEBP_FIRST_CHUNK = 12 };
enum { FV_VP8X_BYTES = 10, FV_ANIM_BYTES = 6, FV_ANMF_BYTES = 16 };
enum {
    FV_VP8X_ANIMATION = 2,
    FV_VP8X_XMP = 4,
    FV_VP8X_EXIF = 8,
    FV_VP8X_ALPHA = 16,
    FV_VP8X_PROFILE = 32
};
enum { FV_ANMF_CLEARS = 1, FV_ANMF_DOES_NOT_BLEND = 2 };

/* Gives the data of the chunk at `offset`, and moves past it. False unless a whole one is there. */
bool fv_riff_next(FvBytes bytes, uint64_t *offset, FvBytes *chunk);
bool fv_riff_is(FvBytes chunk, const char *type);
/* The data of a file's first chunk of this type, or none. */
FvBytes fv_webp_find_chunk(FvBytes file, const char *type);

/* An image's chunks, from ALPH to VP8 or VP8L, with their heads and any padding. Empty where those
 * from `offset` on hold none. */
FvBytes fv_webp_bitstream(FvBytes bytes, uint64_t offset);
