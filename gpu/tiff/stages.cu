/* The table of TIFF stages, and the last of them: from decompressed segments to an image. */
#include "gpu/tiff/stages.cuh"

#include "backend/codec/block_starts.h"

namespace tiff
{
namespace
{

constexpr int THREADS = 256;
constexpr size_t PADDING = FV_HEADER_REACH + 16;

/* One channel of one row of a segment. All lanes of a warp work on the same. */
struct Line {
    FvTiffCoding coding;
    const uint8_t *from;
    int columns;
    FvImage dst;
    ptrdiff_t first; /* among dst's samples */

    __device__ uint32_t load(int x) const
    {
        const uint8_t *at = from + (size_t)x * coding.channels * coding.sample_bytes;
        uint32_t bits = 0;
        for (int i = 0; i < coding.sample_bytes; i++)
            bits = coding.big_endian ? bits << 8 | at[i] : bits | (uint32_t)at[i] << 8 * i;
        return bits;
    }

    __device__ void store(int x, uint32_t bits) const
    {
        ptrdiff_t at = first + x * dst.x_stride;
        if (dst.type == FV_U8)
            ((uint8_t *)dst.data)[at] = (uint8_t)bits;
        else if (dst.type == FV_U16)
            ((uint16_t *)dst.data)[at] = (uint16_t)bits;
        else if (coding.sample_bytes == 4)
            ((uint32_t *)dst.data)[at] = bits;
        else
            ((float *)dst.data)[at] = coding.sample_bytes == 1 ? (int8_t)bits : (int16_t)bits;
    }

    __device__ void place_samples() const
    {
        uint32_t carry = 0;
        for (int x = threadIdx.x % WARP; x < FV_ROUND_UP(columns, WARP); x += WARP) {
            uint32_t bits = x < columns ? load(x) : 0;
            if (coding.predictor == FV_TIFF_HORIZONTAL) {
                bits = carry + warp_prefix_sum(bits);
                carry = __shfl_sync(ALL_LANES, bits, WARP - 1);
            }
            if (x < columns)
                store(x, bits);
        }
    }

    /* The sum runs on through the overhang, and from one byte of the floats to the next. */
    __device__ void place_sorted_bytes() const
    {
        uint32_t carry = 0;
        for (int byte = 0; byte < 4; byte++) {
            const uint8_t *bytes = from + (size_t)byte * coding.width * coding.channels;
            for (int x = threadIdx.x % WARP; x < FV_ROUND_UP(coding.width, WARP); x += WARP) {
                uint32_t step = x < coding.width ? bytes[(size_t)x * coding.channels] : 0;
                uint32_t sum = carry + warp_prefix_sum(step);
                carry = __shfl_sync(ALL_LANES, sum, WARP - 1);
                if (x < columns)
                    ((uint8_t *)dst.data)[4 * (first + x * dst.x_stride) + 3 - byte] = (uint8_t)sum;
            }
        }
    }
};

/* A warp for each line. Without `decompressed`, the segments are stored. */
__global__ void place_lines(FvImage dst, const uint8_t *decompressed, Batch batch)
{
    FvTiffCoding coding = batch.coding;
    uint32_t line = (uint32_t)(thread_in_grid() / WARP);
    int channel = line % coding.channels;
    int y = line / coding.channels % coding.height;
    uint32_t index = line / coding.channels / coding.height;
    if (index >= batch.count || y >= batch.segments[index].rows)
        return;
    FvTiffSegment segment = batch.segments[index];
    const uint8_t *row =
        (decompressed ? decompressed + index * batch.room() : batch.bytes + segment.start) +
        y * fv_tiff_row_bytes(coding);
    ptrdiff_t first = segment.left * dst.x_stride + (segment.top + y) * dst.y_stride +
                      (segment.channel + channel) * dst.c_stride;
    if (coding.predictor == FV_TIFF_FLOATING_POINT)
        Line{coding, row + channel, segment.columns, dst, first}.place_sorted_bytes();
    else
        Line{coding, row + channel * coding.sample_bytes, segment.columns, dst, first}
            .place_samples();
}

size_t decompressed_bytes(const FvTiffBatch *batch)
{
    return batch->count * fv_tiff_segment_bytes(batch->coding);
}

size_t decode_scratch(const FvTiffBatch *batch)
{
    size_t uploaded = batch->bytes.size + PADDING + batch->count * sizeof(FvTiffSegment);
    if (batch->coding.compression == FV_TIFF_STORED)
        return uploaded;
    return uploaded + decompressed_bytes(batch) +
           (batch->coding.compression == FV_TIFF_LZW ? lzw_scratch : inflate_scratch)(batch);
}

void decode(FvStream *s, FvImage dst, bool *refused, const FvTiffBatch *host)
{
    FvTiffCoding coding = host->coding;
    Scratch<uint8_t> bytes(s, host->bytes.size + PADDING);
    Scratch<FvTiffSegment> segments(s, host->count);
    if (fv_failed(s->error))
        return;
    gpu_upload(s, segments.get(), host->segments, host->count * sizeof(FvTiffSegment));
    gpu_upload(s, bytes.get(), host->bytes.data, host->bytes.size);
    gpu_clear(s, bytes.get() + host->bytes.size, PADDING);
    Batch batch = {coding,         bytes.get(),           (uint32_t)host->bytes.size,
                   segments.get(), (uint32_t)host->count, nullptr};
    batch.refused = refused;
    Grid lines = grid_for((size_t)batch.count * coding.height * coding.channels * WARP, THREADS);
    if (coding.compression == FV_TIFF_STORED) {
        launch(s, place_lines, lines, dst, nullptr, batch);
        return;
    }
    Scratch<uint8_t> decompressed(s, decompressed_bytes(host));
    (coding.compression == FV_TIFF_LZW ? decode_lzw : inflate)(s, decompressed.get(), batch);
    launch(s, place_lines, lines, dst, decompressed.get(), batch);
}

} // namespace
} // namespace tiff

const FvTiffStages gpu_tiff_stages = {tiff::decode, tiff::decode_scratch};
