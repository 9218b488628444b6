/* PNG on the GPU: the parts of the table in backend/codec/png_stages.h, and what they share. */
#pragma once

#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/runtime/shareable.cuh"

#include "backend/codec/png_stages.h"

extern const FvPngStages gpu_png_stages;

namespace png
{

void inflate(FvStream *s, uint8_t *scanlines, bool *accepted, FvImage shape,
             const FvPngImageData *data);
size_t inflate_scratch(FvImage shape, const FvPngImageData *data);

void unfilter(FvStream *s, FvImage dst, const uint8_t *scanlines);
size_t unfilter_scratch(FvImage shape);

void expand(FvStream *s, FvImage dst, FvImage indices, const FvPngPalette *palette);

void filter(FvStream *s, uint8_t *scanlines, FvImage src);

/* One band's block, which lies in a slot of its own until all are gathered. */
struct Block {
    uint32_t size;
    uint32_t sum, weighted_sum; /* the band's share of each half of the Adler-32 */
    uint64_t offset;            /* among the gathered blocks */
};

/* Words are read whole, so scanlines and slots both have some bytes to spare. */
constexpr size_t SPARE_BYTES = 16;

struct Bands {
    size_t count;
    int bytes, slot_bytes; /* of each */
};

Bands bands_for(size_t scanline_bytes);
void deflate(FvStream *s, uint8_t *slots, Block *blocks, FvBytes scanlines, FvImage shape);
size_t deflate_scratch(size_t scanline_bytes);

/* A gapless image as rows of bytes. In memory, a row's byte i is PNG's byte i ^ swap. */
struct Rows {
    uint8_t *data;
    size_t size;
    int count, step, swap;
};

inline Rows rows_of(FvImage image)
{
    return {(uint8_t *)image.data, fv_png_row_bytes(image), image.height, fv_png_pixel_bytes(image),
            image.type == FV_U16};
}

/* From the sum of the bytes, and that of each byte times the bytes from it to the end. */
DEVICE uint32_t adler_of(uint64_t sum, uint64_t weighted_sum, uint64_t size)
{
    return (uint32_t)((size + weighted_sum) % FV_ADLER_MODULUS << 16 |
                      (1 + sum) % FV_ADLER_MODULUS);
}

/* The eight bytes at any address, the first one lowest. */
DEVICE uint64_t load_eight(const uint8_t *at)
{
    unsigned skew = (uintptr_t)at % 4;
    const uint32_t *words = (const uint32_t *)(at - skew);
    return (uint64_t)__funnelshift_r(words[1], words[2], 8 * skew) << 32 |
           __funnelshift_r(words[0], words[1], 8 * skew);
}

} // namespace png
