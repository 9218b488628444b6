/* The table of PNG stages, and encoding: filter, deflate, and gather. The last writes straight
 * into the file in pinned host memory, so the host need not wait to learn the size first. */
#include "gpu/png/stages.cuh"

namespace png
{
namespace
{

constexpr int GATHER_THREADS = 256;
constexpr int LINE_BYTES = 128; /* the bus carries whole lines fastest */

/* One warp lays the blocks end to end. */
DEVICE void sum_block_sizes(Block *blocks, size_t count, FvDeflateResult *result, size_t input_size)
{
    uint64_t offset = 0;
    uint64_t sum = 0;
    uint64_t weighted_sum = 0;
    for (size_t first = 0; first < count; first += WARP) {
        size_t i = first + threadIdx.x;
        uint32_t size = i < count ? blocks[i].size : 0;
        uint32_t end = warp_prefix_sum(size);
        if (i < count) {
            blocks[i].offset = offset + end - size;
            sum += blocks[i].sum;
            weighted_sum += blocks[i].weighted_sum;
        }
        offset += __shfl_sync(ALL_LANES, end, WARP - 1);
    }
    uint32_t adler =
        adler_of(warp_prefix_sum<uint32_t>(sum % FV_ADLER_MODULUS),
                 warp_prefix_sum<uint32_t>(weighted_sum % FV_ADLER_MODULUS), input_size);
    if (threadIdx.x == WARP - 1)
        *result = {offset, adler};
}

/* A block of threads for each band. The bus bounds it. */
DEVICE void gather_blocks(uint8_t *gathered, const uint8_t *slots, size_t slot_bytes,
                          const Block *blocks)
{
    const uint8_t *from = slots + blockIdx.x * slot_bytes;
    uint8_t *to = gathered + blocks[blockIdx.x].offset;
    uint32_t size = blocks[blockIdx.x].size;
    uint32_t head = FV_MIN(-(uintptr_t)to % LINE_BYTES, size);
    uint32_t tail = size - (size - head) % 8;
    if (threadIdx.x < head)
        to[threadIdx.x] = from[threadIdx.x];
    for (uint32_t at = head + 8 * threadIdx.x; at < tail; at += 8 * GATHER_THREADS)
        *(uint64_t *)(to + at) = load_eight(from + at);
    if (tail + threadIdx.x < size)
        to[tail + threadIdx.x] = from[tail + threadIdx.x];
}

size_t compress_scratch(FvImage shape)
{
    size_t size = fv_png_scanline_bytes(shape);
    Bands bands = bands_for(size);
    return size + SPARE_BYTES + bands.count * (bands.slot_bytes + sizeof(Block)) +
           deflate_scratch(size);
}

void compress(FvStream *s, uint8_t *gathered, FvDeflateResult *result, FvImage src)
{
    size_t size = fv_png_scanline_bytes(src);
    size_t count = bands_for(size).count, slot_bytes = bands_for(size).slot_bytes;
    Scratch<uint8_t> scanlines(s, size + SPARE_BYTES);
    Scratch<uint8_t> slots(s, count * slot_bytes);
    Scratch<Block> blocks(s, count);
    filter(s, scanlines.get(), src);
    deflate(s, slots.get(), blocks.get(), {scanlines.get(), size}, src);
    launch_shareable<sum_block_sizes, WARP>(s, {dim3(1), dim3(WARP)}, blocks.get(), count, result,
                                            size);
    launch_shareable<gather_blocks, GATHER_THREADS>(
        s, {dim3(count), dim3(GATHER_THREADS)}, gathered, slots.get(), slot_bytes, blocks.get());
}

} // namespace
} // namespace png

const FvPngStages gpu_png_stages = {png::inflate,          png::inflate_scratch, png::unfilter,
                                    png::unfilter_scratch, png::expand,          png::compress,
                                    png::compress_scratch};
