/* From pixels to quantized coefficients and the counts of their symbols, in one kernel. A tile is a
 * run of MCUs. Its threads convert the colors together, and then take a block each. */
#include "gpu/jpeg/encoder.cuh"

#include "backend/codec/jpeg_dct.h"
#include "gpu/runtime/shareable.cuh"

namespace jpeg
{
namespace
{

constexpr int SIDE = 8;
constexpr int TILE = 192;           /* blocks, which make whole MCUs of 1, 3 or 6 */
constexpr int NO_LEVEL = INT16_MIN; /* of a block that only fills up its MCU */

struct Tile {
    alignas(4) uint8_t samples[TILE][FV_JPEG_BLOCK + 4]; /* a word more, to spread over the banks */
    uint32_t halves[2][FV_JPEG_BLOCK], reciprocals[2][FV_JPEG_BLOCK]; /* of the divisors */
    uint32_t counts[TABLES * SYMBOLS];
    int levels[TILE];
    int2 corners[TILE]; /* of the MCUs */
};

template <int MCU_BLOCKS> struct Mcu {
    static constexpr int LUMA_BLOCKS = MCU_BLOCKS == 6 ? 4 : 1;
    static constexpr int PIXELS_ACROSS = MCU_BLOCKS == 6 ? 2 * SIDE : SIDE;
    static constexpr int IN_TILE = TILE / MCU_BLOCKS;
};

DEVICE const uint8_t *pixel_at(const FvImage &src, int channels, int x, int y)
{
    return (const uint8_t *)src.data + y * src.y_stride + FV_MIN(x, src.width - 1) * channels;
}

DEVICE FvYcc ycc_at(const FvImage &src, int x, int y)
{
    const uint8_t *pixel = pixel_at(src, 3, x, y);
    return fv_jpeg_ycc(__ldg(pixel), __ldg(pixel + 1), __ldg(pixel + 2));
}

/* Converts the pixels that one sample of an MCU's last block stands for. Past the image's edges,
 * each component repeats its last samples. */
template <int MCU_BLOCKS> DEVICE void convert(Tile &tile, const FvImage &src, int mcu, int sample)
{
    auto *blocks = tile.samples + mcu * MCU_BLOCKS;
    int2 corner = tile.corners[mcu];
    int column = sample % SIDE, row = sample / SIDE, bottom = src.height - 1;
    if constexpr (MCU_BLOCKS == 1) {
        blocks[0][sample] =
            __ldg(pixel_at(src, 1, corner.x + column, FV_MIN(corner.y + row, bottom)));
    } else if constexpr (MCU_BLOCKS == 3) {
        FvYcc ycc = ycc_at(src, corner.x + column, FV_MIN(corner.y + row, bottom));
        blocks[0][sample] = (uint8_t)ycc.luma;
        blocks[1][sample] = (uint8_t)ycc.blue;
        blocks[2][sample] = (uint8_t)ycc.red;
    } else {
        uint8_t *luma = blocks[row / 4 * 2 + column / 4] + row % 4 * 2 * SIDE + column % 4 * 2;
        int y = corner.y + 2 * row;
        int blue = 1 + column % 2, red = blue; /* the rounding alternates, and so has no bias */
#pragma unroll
        for (int i = 0; i < 2; i++) {
            FvYcc upper = ycc_at(src, corner.x + 2 * column + i, FV_MIN(y, bottom & ~1));
            FvYcc lower = ycc_at(src, corner.x + 2 * column + i, FV_MIN(y + 1, bottom));
            luma[i] = (uint8_t)(y <= bottom ? upper.luma : lower.luma);
            luma[i + SIDE] = (uint8_t)lower.luma;
            blue += upper.blue + lower.blue;
            red += upper.red + lower.red;
        }
        blocks[4][sample] = (uint8_t)(blue / 4);
        blocks[5][sample] = (uint8_t)(red / 4);
    }
}

/* Of this thread's samples, and with its DC level itself. */
DEVICE QuantizedBlock quantized_dct(const Tile &tile, bool is_chroma)
{
    constexpr int zigzag[FV_JPEG_BLOCK] = FV_JPEG_ZIGZAG;
    const uint32_t *words = (const uint32_t *)tile.samples[threadIdx.x];
    int values[FV_JPEG_BLOCK];
#pragma unroll
    for (int i = 0; i < FV_JPEG_BLOCK; i++)
        values[i] = (int)(words[i / 4] >> i % 4 * 8 & UINT8_MAX) - FV_JPEG_CENTER;
    fv_jpeg_dct(values);

    QuantizedBlock block = {};
#pragma unroll
    for (int place = 0; place < FV_JPEG_BLOCK; place++) {
        int i = zigzag[place];
        uint32_t size = __umulhi((uint32_t)abs(values[i]) + tile.halves[is_chroma][i],
                                 tile.reciprocals[is_chroma][i]);
        block.pairs[place / 2] |= ((values[i] < 0 ? -size : size) & UINT16_MAX) << place % 2 * 16;
    }
    return block;
}

DEVICE void prepare(Tile &tile, const FvJpegSettings &settings)
{
    if (threadIdx.x < 2 * FV_JPEG_BLOCK) {
        unsigned table = threadIdx.x / FV_JPEG_BLOCK, i = threadIdx.x % FV_JPEG_BLOCK;
        uint32_t divisor = FV_JPEG_DCT_GAIN * settings.quantization[table][i];
        tile.halves[table][i] = divisor / 2;
        tile.reciprocals[table][i] = UINT32_MAX / divisor + 1;
    }
    for (unsigned i = threadIdx.x; i < TABLES * SYMBOLS; i += TILE)
        tile.counts[i] = 0;
}

/* A tile begins with the last MCU of the one before it, which it needs for its DC levels alone. */
template <int MCU_BLOCKS>
DEVICE void transform_tiles(QuantizedBlock *blocks, Count *counts, const FvImage &src,
                            const FvJpegSettings &settings, int mcu_count)
{
    using M = Mcu<MCU_BLOCKS>;
    __shared__ Tile tile;
    int own = (int)threadIdx.x, in_tile = own / MCU_BLOCKS, in_mcu = own % MCU_BLOCKS;
    int mcu = (int)blockIdx.x * (M::IN_TILE - 1) - 1 + in_tile;
    int across = FV_DIV_UP(src.width, M::PIXELS_ACROSS), nearest = FV_CLAMP(mcu, 0, mcu_count - 1);
    int2 corner =
        make_int2(nearest % across * M::PIXELS_ACROSS, nearest / across * M::PIXELS_ACROSS);
    if (in_mcu == 0)
        tile.corners[in_tile] = corner;
    prepare(tile, settings);
    __syncthreads();
#pragma unroll 4
    for (int i = own; i < M::IN_TILE * FV_JPEG_BLOCK; i += TILE)
        convert<MCU_BLOCKS>(tile, src, i / FV_JPEG_BLOCK, i % FV_JPEG_BLOCK);
    __syncthreads();

    bool is_chroma = in_mcu >= M::LUMA_BLOCKS;
    bool is_filler = !is_chroma && (corner.x + in_mcu % 2 * SIDE >= src.width ||
                                    corner.y + in_mcu / 2 * SIDE >= src.height);
    QuantizedBlock block =
        is_filler || mcu != nearest ? QuantizedBlock{} : quantized_dct(tile, is_chroma);
    tile.levels[own] = is_filler ? NO_LEVEL : block.at(0);
    __syncthreads();

    if (in_tile > 0 && mcu < mcu_count) {
        int before = own - (is_chroma ? MCU_BLOCKS : in_mcu ? 1 : MCU_BLOCKS - M::LUMA_BLOCKS + 1);
        while (tile.levels[before] == NO_LEVEL)
            before--;
        int difference = is_filler ? 0 : block.at(0) - tile.levels[before];
        block.pairs[0] = (block.pairs[0] & 0xffff0000) | (uint16_t)difference;
        QuantizedBlock *stored = &blocks[(size_t)mcu * MCU_BLOCKS + in_mcu];
        *stored = block;
        for_each_symbol(stored, block.nonzeros(), [&](bool is_ac, int symbol, uint32_t) {
            atomicAdd(&tile.counts[(2 * is_chroma + is_ac) * SYMBOLS + symbol], 1);
        });
    }
    __syncthreads();
    for (int i = own; i < TABLES * SYMBOLS; i += TILE)
        if (tile.counts[i])
            atomicAdd(&counts[i], (Count)tile.counts[i]);
}

template <int MCU_BLOCKS>
void transform_mcus(FvStream *s, QuantizedBlock *blocks, Count *counts, FvImage src,
                    const FvJpegSettings &settings)
{
    int mcu_count = (int)(fv_jpeg_coefficient_count(src, &settings) / FV_JPEG_BLOCK / MCU_BLOCKS);
    Grid tiles = {dim3(FV_DIV_UP(mcu_count, Mcu<MCU_BLOCKS>::IN_TILE - 1)), dim3(TILE)};
    launch_shareable<transform_tiles<MCU_BLOCKS>, TILE>(s, tiles, blocks, counts, src, settings,
                                                        mcu_count);
}

} // namespace

void transform(FvStream *s, QuantizedBlock *blocks, Count *counts, FvImage src,
               const FvJpegSettings &settings)
{
    if (settings.halves_chroma)
        transform_mcus<6>(s, blocks, counts, src, settings);
    else if (src.channels == 3)
        transform_mcus<3>(s, blocks, counts, src, settings);
    else
        transform_mcus<1>(s, blocks, counts, src, settings);
}

} // namespace jpeg
