/* Turns macroblocks into bools. They are walked twice: to count, which gives the probabilities and
 * the place of each one's bools, and to write. A warp has a macroblock, with a lane for each block
 * and one for the modes. */
#include "gpu/webp/stages.cuh"

#include "gpu/kernels/prefix_sum.cuh"

namespace vp8
{
namespace
{

constexpr int THREADS = 256, SCAN_THREADS = 1024;
constexpr int MODES_LANE = WARP - 1;

/* Counts bools, and where it has `counts`, also each slot's. */
struct BoolCounter {
    Counts *counts;
    uint32_t total = 0;

    __device__ bool fixed(int /*probability*/, bool bit)
    {
        total++;
        return bit;
    }

    __device__ bool adapted(int slot, bool bit)
    {
        if (counts)
            atomicAdd(&counts->of[slot][bit], 1U);
        return fixed(0, bit);
    }
};

struct BoolWriter {
    const uint8_t *probabilities;
    uint16_t *next;

    __device__ bool fixed(int probability, bool bit)
    {
        *next++ = (uint16_t)(probability << 1 | bit);
        return bit;
    }

    __device__ bool adapted(int slot, bool bit)
    {
        return fixed(probabilities[slot], bit);
    }
};

template <typename Coder> DEVICE void put_lanes_part(Coder &coder, const Frame &frame, int at)
{
    int lane = threadIdx.x % WARP;
    const Macroblock *mb = frame.macroblocks + at;
    if (lane < BLOCKS)
        put_block(coder, frame.plan->header, *mb, coded_block(lane));
    else if (lane == MODES_LANE)
        put_modes(coder, frame.plan->header, *mb,
                  at >= frame.columns ? mb - frame.columns : nullptr,
                  at % frame.columns ? mb - 1 : nullptr);
}

DEVICE void count_bools(const Frame &frame, const Partitions &partitions, int warps)
{
    __shared__ Counts counts;
    for (int i = threadIdx.x; i < 2 * SLOTS; i += THREADS)
        counts.of[i / 2][i % 2] = 0;
    __syncthreads();
    int lane = threadIdx.x % WARP;
    for (int at = (int)(thread_in_grid() / WARP); at < frame.count; at += warps) {
        BoolCounter counter = {&counts};
        put_lanes_part(counter, frame, at);
        uint32_t before = warp_prefix_sum(counter.total) - counter.total;
        frame.block_offsets[at * WARP + lane] = (uint16_t)before;
        if (lane == MODES_LANE) {
            partitions.of[MODES].offsets[at] = counter.total;
            partitions.of[TOKENS].offsets[at] = before;
        }
    }
    __syncthreads();
    for (int i = threadIdx.x; i < 2 * SLOTS; i += THREADS)
        if (uint32_t count = counts.of[i / 2][i % 2])
            atomicAdd(&frame.counts->of[i / 2][i % 2], count);
}

/* One block. */
DEVICE void write_header_bools(const Frame &frame, const Partition &partition)
{
    __shared__ uint8_t probabilities[SLOTS];
    for (int slot = threadIdx.x; slot < SLOTS; slot += SCAN_THREADS)
        frame.probabilities[slot] = probabilities[slot] =
            (uint8_t)choose_probability(*frame.counts, slot);
    __syncthreads();

    constexpr int EACH = FV_DIV_UP(HEADER_PARTS, SCAN_THREADS);
    FrameHeader header = frame.plan->header;
    auto put_own_parts = [&](auto &coder) {
        for (int part = EACH * threadIdx.x, i = 0; i < EACH && part < HEADER_PARTS; part++, i++)
            put_header_part(coder, header, probabilities, part);
    };
    BoolCounter counter = {};
    put_own_parts(counter);
    Span<uint32_t> span = block_prefix_sum<SCAN_THREADS>(counter.total);
    BoolWriter writer = {probabilities, partition.bools + span.start};
    put_own_parts(writer);
    if (threadIdx.x == 0)
        partition.progress->header_bools = span.total;
}

/* A block for each partition. It also fills up the last chunk. */
DEVICE void place_bools(const Partitions &partitions, int first, int end)
{
    constexpr int EACH = FV_DIV_UP(BATCH, SCAN_THREADS);
    const Partition &partition = partitions.of[blockIdx.x];
    uint32_t header_bools = first == 0 ? partition.progress->header_bools : 0, sum = 0;
    uint32_t counts[EACH];
    first += EACH * threadIdx.x;
#pragma unroll
    for (int i = 0; i < EACH; i++)
        sum += counts[i] = first + i < end ? partition.offsets[first + i] : 0;
    Span<uint32_t> span = block_prefix_sum<SCAN_THREADS>(sum);
    uint32_t offset = header_bools + span.start, total = header_bools + span.total;
#pragma unroll
    for (int i = 0; i < EACH; offset += counts[i++])
        if (first + i < end)
            partition.offsets[first + i] = offset;

    if (total + threadIdx.x < FV_ROUND_UP(total, CHUNK_BOOLS))
        partition.bools[total + threadIdx.x] = IDLE_BOOL;
    if (threadIdx.x == 0)
        partition.progress->chunks = FV_DIV_UP(total, CHUNK_BOOLS);
}

DEVICE void write_macroblock_bools(const Frame &frame, const Partitions &partitions, int first,
                                   int end)
{
    __shared__ uint8_t probabilities[SLOTS];
    for (int slot = threadIdx.x; slot < SLOTS; slot += THREADS)
        probabilities[slot] = frame.probabilities[slot];
    __syncthreads();
    int at = first + (int)(thread_in_grid() / WARP), lane = threadIdx.x % WARP;
    if (at >= end)
        return;
    const Partition &partition = partitions.of[lane == MODES_LANE ? MODES : TOKENS];
    uint32_t within = lane == MODES_LANE ? 0 : frame.block_offsets[at * WARP + lane];
    BoolWriter writer = {probabilities, partition.bools + partition.offsets[at] + within};
    put_lanes_part(writer, frame, at);
}

} // namespace

void write_header(FvStream *s, const Frame &frame, const Partitions &partitions)
{
    unsigned blocks = blocks_for(s, FV_DIV_UP(frame.count, THREADS / WARP), 4);
    launch_shareable<count_bools, THREADS>(s, {dim3(blocks), dim3(THREADS)}, frame, partitions,
                                           (int)blocks * THREADS / WARP);
    launch_shareable<write_header_bools, SCAN_THREADS>(s, {dim3(1), dim3(SCAN_THREADS)}, frame,
                                                       partitions.of[MODES]);
}

void write_bools(FvStream *s, const Frame &frame, const Partitions &partitions, int first, int end)
{
    launch_shareable<place_bools, SCAN_THREADS>(s, {dim3(PARTITIONS), dim3(SCAN_THREADS)},
                                                partitions, first, end);
    launch_shareable<write_macroblock_bools, THREADS>(
        s, grid_for((size_t)(end - first) * WARP, THREADS), frame, partitions, first, end);
}

} // namespace vp8
