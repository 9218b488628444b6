/* The heavy stage of lossy WebP, for a back end that has its own: a VP8 key frame (RFC 6386).
 * codec/webp/ compresses the alpha and writes the container. */
#pragma once

#include "core/image.h"
#include "core/stream.h"

FV_BEGIN_C

enum { FV_VP8_MACROBLOCK = 16 }; /* pixels a side */

typedef struct FvWebpStages {
    /* Only queues work. src is gapless and interleaved U8, and `quality` is on libwebp's scale.
     * The rest is host memory from the device's pool, and is good after a wait: `frame` has room
     * for fv_vp8_frame_bound, and `size` is 0 where that was too little. `alpha` gets src's alpha
     * as a plane, unless it is NULL. */
    void (*encode)(FvStream *s, uint8_t *frame, uint32_t *size, uint8_t *alpha, FvImage src,
                   int quality);
    size_t (*encode_scratch)(FvImage shape);
} FvWebpStages;

static inline size_t fv_vp8_macroblock_count(FvImage shape)
{
    return (size_t)FV_DIV_UP(shape.width, FV_VP8_MACROBLOCK) *
           (size_t)FV_DIV_UP(shape.height, FV_VP8_MACROBLOCK);
}

/* 12 bits for each of a macroblock's 384 samples. Noise at the highest quality takes under 9. */
static inline size_t fv_vp8_frame_bound(FvImage shape)
{
    return 576 * fv_vp8_macroblock_count(shape) + 4 * FV_KIB;
}

FV_END_C
