/* A mask as bits. A warp takes a tile of 32 x 32 pixels, and each lane keeps the word of a row. */
#pragma once

#include "gpu/kernels/bytes/flat.cuh"
#include "gpu/kernels/samples.cuh"

struct BitTile {
    int column, top, lane;
    bool has_word; /* the lane's row lies in the image */
};

static inline Grid grid_for_bit_tiles(FvImage image, unsigned threads)
{
    return grid_for((size_t)FV_DIV_UP(image.width, WARP) * FV_ROUND_UP(image.height, WARP),
                    threads);
}

DEVICE BitTile bit_tile_of(int across, int height)
{
    unsigned warp = (unsigned)(thread_in_grid() / WARP);
    int top = warp / across * WARP, lane = threadIdx.x % WARP;
    return {(int)(warp % across), top, lane, top + lane < height};
}

/* Whether each row of the warp's tile is two vectors. */
DEVICE bool moves_in_vectors(const FvImage &image, const BitTile &tile)
{
    return image.type == FV_U8 && image.x_stride == 1 && (tile.column + 1) * WARP <= image.width &&
           ((uintptr_t)image.data | image.y_stride) % sizeof(ByteVector) == 0;
}

DEVICE ByteVector *vectors_of(const FvImage &image, const BitTile &tile, int row)
{
    return (ByteVector *)((uint8_t *)image.data +
                          offset_of(image, tile.column * WARP, tile.top + row, 0));
}

/* Multiplying by this gathers a bit from each of four bytes, or spreads four bits over them. */
constexpr unsigned EVERY_SEVENTH = 0x204081;

DEVICE unsigned pack_vector(ByteVector bytes)
{
    unsigned bits = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        unsigned word = bytes.words[i];
        unsigned non_zero = (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
        bits |= non_zero * EVERY_SEVENTH >> 28 << 4 * i;
    }
    return bits;
}

DEVICE ByteVector unpack_vector(unsigned bits)
{
    ByteVector bytes;
#pragma unroll
    for (int i = 0; i < 4; i++)
        bytes.words[i] = ((bits >> 4 * i & 15) * EVERY_SEVENTH & 0x01010101) * 255;
    return bytes;
}

/* The bits of the non-zero samples. */
DEVICE unsigned pack(const FvImage &image, const BitTile &tile)
{
    enum { IN_FLIGHT = 16 };
    if (moves_in_vectors(image, tile)) {
        if (!tile.has_word)
            return 0;
        const ByteVector *row = vectors_of(image, tile, tile.lane);
        return pack_vector(row[0]) | pack_vector(row[1]) << VECTOR_BYTES;
    }
    int x = tile.column * WARP + tile.lane, rows = x < image.width ? image.height - tile.top : 0;
    unsigned own = 0;
    with_input(image, [&](auto *data) {
        ptrdiff_t at = offset_of(image, x, tile.top, 0);
#pragma unroll
        for (int first = 0; first < WARP; first += IN_FLIGHT) {
            std::remove_pointer_t<decltype(data)> samples[IN_FLIGHT];
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++, at += image.y_stride)
                samples[k] = first + k < rows ? data[at] : 0;
#pragma unroll
            for (int k = 0; k < IN_FLIGHT; k++) {
                unsigned word = __ballot_sync(ALL_LANES, samples[k] != 0);
                own = tile.lane == first + k ? word : own;
            }
        }
    });
    return own;
}

DEVICE void unpack(const FvImage &dst, const BitTile &tile, unsigned own)
{
    if (moves_in_vectors(dst, tile)) { /* two lanes to a row, which fill a sector of memory */
        for (int row = tile.lane / 2, half = tile.lane % 2; row < WARP; row += WARP / 2) {
            unsigned word = __shfl_sync(ALL_LANES, own, row);
            if (tile.top + row < dst.height)
                vectors_of(dst, tile, row)[half] = unpack_vector(word >> VECTOR_BYTES * half);
        }
        return;
    }
    int x = tile.column * WARP + tile.lane, rows = x < dst.width ? dst.height - tile.top : 0;
    with_output(dst, [&](auto *data) {
        std::remove_pointer_t<decltype(data)> white;
        store(&white, 1);
        ptrdiff_t at = offset_of(dst, x, tile.top, 0);
#pragma unroll
        for (int k = 0; k < WARP; k++, at += dst.y_stride) {
            unsigned word = __shfl_sync(ALL_LANES, own, k);
            if (k < rows)
                data[at] = word >> tile.lane & 1 ? white : 0;
        }
    });
}
