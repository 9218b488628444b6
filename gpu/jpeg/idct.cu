/* From coefficients to pixels, in the integer arithmetic that libjpeg uses by default: the inverse
 * DCT (IDCT) of Loeffler, Ligtenberg and Moschytz, chroma interpolated with weights of 3 to 1, and
 * JFIF's colors. Memory bounds both kernels. */
#include "gpu/jpeg/stages.cuh"

#include "backend/codec/jpeg_dct.h"
#include "gpu/runtime/shareable.cuh"

namespace jpeg
{
namespace
{

constexpr int SIDE = 8;
constexpr int FRACTION = 13;  /* bits of the transform's constants */
constexpr int GUARD_BITS = 2; /* kept between its two passes */
constexpr int CENTER = 128;
constexpr int THREADS = 128;
constexpr int RUN = 4; /* pixels for each thread */

/* A component's samples, in whole MCUs. */
struct Plane {
    uint8_t *samples;
    int blocks_across, blocks_down;

    __device__ uint8_t *row(int y) const
    {
        return samples + (size_t)y * blocks_across * SIDE;
    }
};

DEVICE Plane plane_of(const FvJpegScan &scan, uint8_t *planes, int component)
{
    if (component == 0)
        return {planes, scan.mcus_across * scan.luma_across, scan.mcus_down * scan.luma_down};
    size_t mcu_count = (size_t)scan.mcus_across * scan.mcus_down;
    int earlier = scan.luma_across * scan.luma_down + component - 1;
    return {planes + earlier * mcu_count * FV_JPEG_BLOCK, scan.mcus_across, scan.mcus_down};
}

DEVICE uint32_t to_byte(int value)
{
    return (uint32_t)FV_CLAMP(value, 0, UINT8_MAX);
}

/* ---- The IDCT. It is unsigned, so that a damaged file's overflows are harmless. ---- */

__host__ __device__ constexpr uint32_t fixed(double value, int bits = FRACTION)
{
    return (uint32_t)(value * (1 << bits) + 0.5);
}

template <int STRIDE, int SHIFT> DEVICE void idct_1d(uint32_t *line)
{
    auto at = [line](int i) { return line[i * STRIDE]; };
    uint32_t half = 1U << (SHIFT - 1);
    uint32_t sum = ((at(0) + at(4)) << FRACTION) + half;
    uint32_t difference = ((at(0) - at(4)) << FRACTION) + half;
    uint32_t turn = (at(2) + at(6)) * fixed(0.541196100);
    uint32_t wide = turn + at(2) * fixed(0.765366865), narrow = turn - at(6) * fixed(1.847759065);
    uint32_t even[] = {sum + wide, difference + narrow, difference - narrow, sum - wide};

    uint32_t all = (at(1) + at(3) + at(5) + at(7)) * fixed(1.175875602);
    uint32_t of_1_5 = all - (at(1) + at(5)) * fixed(0.390180644);
    uint32_t of_3_7 = all - (at(3) + at(7)) * fixed(1.961570560);
    uint32_t of_1_7 = (at(1) + at(7)) * fixed(0.899976223);
    uint32_t of_3_5 = (at(3) + at(5)) * fixed(2.562915447);
    uint32_t odd[] = {
        at(1) * fixed(1.501321110) + of_1_5 - of_1_7,
        at(3) * fixed(3.072711026) + of_3_7 - of_3_5,
        at(5) * fixed(2.053119869) + of_1_5 - of_3_5,
        at(7) * fixed(0.298631336) + of_3_7 - of_1_7,
    };
#pragma unroll
    for (int i = 0; i < SIDE / 2; i++) {
        line[i * STRIDE] = (uint32_t)((int)(even[i] + odd[i]) >> SHIFT);
        line[(SIDE - 1 - i) * STRIDE] = (uint32_t)((int)(even[i] - odd[i]) >> SHIFT);
    }
}

DEVICE void load_block(uint32_t *values, const int16_t *coefficients, const uint16_t *quantization)
{
    constexpr int zigzag[FV_JPEG_BLOCK] = FV_JPEG_ZIGZAG;
#pragma unroll
    for (int first = 0; first < FV_JPEG_BLOCK; first += SIDE) {
        uint4 loaded = *(const uint4 *)(coefficients + first);
        uint32_t pairs[] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
        for (int i = 0; i < SIDE; i++) {
            int index = zigzag[first + i];
            values[index] = (uint32_t)(int16_t)(pairs[i / 2] >> i % 2 * 16) * quantization[index];
        }
    }
}

DEVICE uint32_t four_samples(const uint32_t *values)
{
    uint32_t word = 0;
#pragma unroll
    for (int i = 0; i < 4; i++)
        word |= to_byte((int)values[i] + CENTER) << 8 * i;
    return word;
}

/* A thread for each block, which stays in its registers. blockIdx.y is the component. */
DEVICE void idct_blocks(uint8_t *planes, const int16_t *coefficients, const FvJpegScan &scan)
{
    int component = (int)blockIdx.y;
    Plane plane = plane_of(scan, planes, component);
    int x = (int)thread_in_grid() % plane.blocks_across;
    int y = (int)thread_in_grid() / plane.blocks_across;
    if (y >= plane.blocks_down)
        return;
    int across = component ? 1 : scan.luma_across, down = component ? 1 : scan.luma_down;
    int mcu = y / down * scan.mcus_across + x / across;
    int block = component ? scan.luma_across * scan.luma_down + component - 1
                          : y % down * across + x % across;

    uint32_t values[FV_JPEG_BLOCK];
    load_block(values, coefficients + ((size_t)mcu * scan.mcu_blocks + block) * FV_JPEG_BLOCK,
               ((const FvJpegTables *)scan.packed)->quantization[component]);
#pragma unroll
    for (int i = 0; i < SIDE; i++)
        idct_1d<SIDE, FRACTION - GUARD_BITS>(values + i);
#pragma unroll
    for (int i = 0; i < SIDE; i++) {
        uint32_t *row = values + i * SIDE;
        idct_1d<1, FRACTION + GUARD_BITS + 3>(row);
        ((uint2 *)plane.row(y * SIDE + i))[x] =
            make_uint2(four_samples(row), four_samples(row + 4));
    }
}

/* ---- The colors ---- */

/* The chroma of the run of pixels at x, about 0. The rounding alternates, so that it has no bias.
 */
DEVICE void upsample(int *chroma, Plane plane, const FvJpegScan &scan, FvImage dst, int x, int y)
{
    if (scan.luma_across == 1) {
        uint32_t word = *(const uint32_t *)(plane.row(y) + x);
#pragma unroll
        for (int i = 0; i < RUN; i++)
            chroma[i] = (int)(word >> 8 * i & UINT8_MAX) - CENTER;
        return;
    }
    bool is_halved = scan.luma_down == 2;
    int near = is_halved ? y / 2 : y;
    int far = is_halved ? FV_CLAMP(near + y % 2 * 2 - 1, 0, (dst.height - 1) / 2) : y;
    int columns[RUN / 2 + 2];
#pragma unroll
    for (int i = 0; i < RUN / 2 + 2; i++) {
        int column = FV_CLAMP(x / 2 + i - 1, 0, (dst.width - 1) / 2);
        columns[i] = 3 * plane.row(near)[column] + plane.row(far)[column];
    }
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        int rounding = is_halved ? 8 - i % 2 : 4 + i % 2 * 4;
        chroma[i] =
            ((3 * columns[i / 2 + 1] + columns[i / 2 + i % 2 * 2] + rounding) >> 4) - CENTER;
    }
}

DEVICE void ycc_to_rgb(uint32_t *rgb, int luma, int blue, int red)
{
    auto weight = [](double value) { return (int)fixed(value, 16); };
    int level = (luma << 16) + (1 << 15);
    rgb[0] = to_byte((level + weight(1.40200) * red) >> 16);
    rgb[1] = to_byte((level - weight(0.34414) * blue - weight(0.71414) * red) >> 16);
    rgb[2] = to_byte((level + weight(1.77200) * blue) >> 16);
}

template <int CHANNELS> DEVICE void store_run(FvImage dst, int x, int y, const uint32_t *samples)
{
    uint8_t *at = (uint8_t *)dst.data + y * dst.y_stride + x * CHANNELS;
    bool takes_words = x + RUN <= dst.width && (uintptr_t)at % 4 == 0;
#pragma unroll
    for (int i = 0; i < RUN * CHANNELS; i++) {
        if (takes_words && i % 4 == 0)
            *(uint32_t *)(at + i) =
                samples[i] | samples[i + 1] << 8 | samples[i + 2] << 16 | samples[i + 3] << 24;
        if (!takes_words && x + i / CHANNELS < dst.width)
            at[i] = (uint8_t)samples[i];
    }
}

/* A thread for each run of pixels. blockIdx.y is the row. */
template <int CHANNELS>
DEVICE void convert_colors(const FvImage &dst, uint8_t *planes, const FvJpegScan &scan)
{
    int x = (int)thread_in_grid() * RUN, y = (int)blockIdx.y;
    if (x >= dst.width)
        return;
    uint32_t lumas = *(const uint32_t *)(plane_of(scan, planes, 0).row(y) + x);
    int blue[RUN], red[RUN];
    if constexpr (CHANNELS == 3) {
        upsample(blue, plane_of(scan, planes, 1), scan, dst, x, y);
        upsample(red, plane_of(scan, planes, 2), scan, dst, x, y);
    }
    uint32_t samples[RUN * CHANNELS];
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        samples[i * CHANNELS] = lumas >> 8 * i & UINT8_MAX;
        if constexpr (CHANNELS == 3)
            ycc_to_rgb(&samples[i * CHANNELS], (int)samples[i * CHANNELS], blue[i], red[i]);
    }
    store_run<CHANNELS>(dst, x, y, samples);
}

} // namespace

size_t reconstruct_scratch(const FvJpegScan &scan)
{
    return fv_jpeg_block_count(&scan) * FV_JPEG_BLOCK;
}

void reconstruct(FvStream *s, FvImage dst, const int16_t *coefficients, const FvJpegScan &scan)
{
    Scratch<uint8_t> planes(s, reconstruct_scratch(scan));
    size_t luma_blocks =
        fv_jpeg_block_count(&scan) / scan.mcu_blocks * scan.luma_across * scan.luma_down;
    Grid blocks = grid_for(luma_blocks, THREADS);
    blocks.blocks.y = dst.channels;
    launch_shareable<idct_blocks, THREADS>(s, blocks, planes.get(), coefficients, scan);

    Grid runs = grid_for(FV_DIV_UP(dst.width, RUN), THREADS);
    runs.blocks.y = dst.height;
    if (dst.channels == 1)
        launch_shareable<convert_colors<1>, THREADS>(s, runs, dst, planes.get(), scan);
    else
        launch_shareable<convert_colors<3>, THREADS>(s, runs, dst, planes.get(), scan);
}

} // namespace jpeg
