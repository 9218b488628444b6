/* VP8's arithmetic coder, in parallel. It has a range, of 128 states, and a low end, which is the
 * output. The range does not depend on the low end, so the bools are cut into chunks, and:
 *
 *  1. each chunk is run from all 128 states, which maps each to a last state and a count of bits;
 *  2. the maps are composed, first in groups, which gives each chunk's true state and position;
 *  3. each chunk is run from there, and adds its share into the low end;
 *  4. the carries are resolved as the frame is gathered.
 *
 * The bytes are just those of a serial coder. */
#include "gpu/webp/stages.cuh"

namespace vp8
{
namespace
{

constexpr int CODING_THREADS = 32, GATHER_THREADS = 128;

/* The range that a bool leaves, in 256ths, is range * scale + offset. */
struct alignas(8) Narrowing {
    uint32_t scale, offset;
};

DEVICE Narrowing narrowing_of(uint32_t code)
{
    uint32_t probability = code >> 1;
    return code & 1 ? Narrowing{256 - probability, probability - 1}
                    : Narrowing{probability, 256 - probability};
}

DEVICE uint32_t narrowed(uint32_t range, Narrowing narrowing)
{
    return (range * narrowing.scale + narrowing.offset) >> 8;
}

DEVICE int shift_of(uint32_t range)
{
    return __clz(range) - 24;
}

/* An entry of a map is a count of bits above a state. */
DEVICE CoderPosition follow(CoderPosition from, const uint32_t *map)
{
    uint32_t entry = map[from.state];
    return {from.bits + entry / CODER_STATES, entry % CODER_STATES};
}

DEVICE uint32_t entry_of(CoderPosition position)
{
    return (uint32_t)position.bits * CODER_STATES + position.state;
}

DEVICE void map_chunks(const Partitions &partitions, unsigned blocks)
{
    __shared__ Narrowing narrowings[CHUNK_BOOLS];
    const Partition &partition = partitions.of[blockIdx.y];
    for (uint32_t chunk = blockIdx.x; chunk < partition.progress->chunks; chunk += blocks) {
        __syncthreads();
        for (int i = threadIdx.x; i < CHUNK_BOOLS; i += CODER_STATES)
            narrowings[i] = narrowing_of(partition.bools[chunk * CHUNK_BOOLS + i]);
        __syncthreads();
        uint32_t range = 255 - threadIdx.x, bits = 0;
#pragma unroll 16
        for (Narrowing narrowing : narrowings) {
            range = narrowed(range, narrowing);
            int shift = shift_of(range);
            range <<= shift;
            bits += shift;
        }
        partition.chunk_maps[chunk * CODER_STATES + threadIdx.x] = entry_of({bits, 255 - range});
    }
}

/* Leaves in each chunk's place the map from its group's start to its own. */
DEVICE void map_groups(const Partitions &partitions, unsigned blocks)
{
    __shared__ uint32_t maps[GROUP_CHUNKS][CODER_STATES];
    const Partition &partition = partitions.of[blockIdx.y];
    uint32_t chunks = partition.progress->chunks;
    for (uint32_t group = blockIdx.x; group * GROUP_CHUNKS < chunks; group += blocks) {
        uint32_t count = FV_MIN(chunks - group * GROUP_CHUNKS, GROUP_CHUNKS);
        uint32_t *column = partition.chunk_maps + group * GROUP_CHUNKS * CODER_STATES + threadIdx.x;
        __syncthreads();
#pragma unroll 16
        for (uint32_t i = 0; i < count; i++)
            maps[i][threadIdx.x] = column[i * CODER_STATES];
        __syncthreads();
        CoderPosition position = {0, threadIdx.x};
        for (uint32_t i = 0; i < count; i++) {
            column[i * CODER_STATES] = entry_of(position);
            position = follow(position, maps[i]);
        }
        partition.group_maps[group * CODER_STATES + threadIdx.x] = entry_of(position);
    }
}

/* A thread for each partition. */
DEVICE void chain_groups(const Partitions &partitions)
{
    const Partition &partition = partitions.of[threadIdx.x];
    Progress progress = *partition.progress;
    for (uint32_t group = 0; group * GROUP_CHUNKS < progress.chunks; group++) {
        partition.group_starts[group] = progress.position;
        progress.position = follow(progress.position, partition.group_maps + group * CODER_STATES);
    }
    *partition.progress = progress;
}

/* `low` ends `filled` bits after the start of its cell. */
struct ChunkCoder {
    const Partition &partition;
    size_t cell;
    int filled;
    uint32_t range;
    uint64_t low = 0;

    __device__ void put(uint32_t code)
    {
        uint32_t left = narrowed(range, narrowing_of(code));
        int shift = shift_of(left);
        low = (low + (code & 1 ? range - left : 0)) << shift;
        range = left << shift;
        filled += shift;
    }

    __device__ void add(uint64_t value) const
    {
        if (cell < partition.cell_count)
            atomicAdd(&partition.cells[cell], value);
    }

    __device__ void flush()
    {
        if (filled < 32)
            return;
        filled -= 32;
        add(low >> filled);
        low &= ((uint64_t)1 << filled) - 1;
        cell++;
    }
};

/* A thread for each chunk. */
DEVICE void code_chunks(const Partitions &partitions, unsigned blocks)
{
    const Partition &partition = partitions.of[blockIdx.y];
    uint32_t chunks = partition.progress->chunks, threads = blocks * CODING_THREADS;
    for (uint32_t chunk = (uint32_t)thread_in_grid(); chunk < chunks; chunk += threads) {
        CoderPosition start = follow(partition.group_starts[chunk / GROUP_CHUNKS],
                                     partition.chunk_maps + chunk * CODER_STATES);
        uint64_t end = start.bits + 8;
        ChunkCoder coder = {partition, end / 32, (int)(end % 32), 255 - start.state};
        const uint4 *octets = (const uint4 *)(partition.bools + chunk * CHUNK_BOOLS);
        uint4 coming = octets[0];
        for (int i = 1; i <= CHUNK_BOOLS / 8; i++) {
            const uint32_t pairs[] = {coming.x, coming.y, coming.z, coming.w};
            coming = octets[i % (CHUNK_BOOLS / 8)];
#pragma unroll
            for (uint32_t pair : pairs) {
                coder.put(pair & 0xFFFF);
                coder.put(pair >> 16);
                coder.flush();
            }
        }
        coder.add(coder.low << (32 - coder.filled));
    }
}

DEVICE uint64_t with_next_carry(const Partition &partition, size_t cell)
{
    uint64_t own = cell < partition.cell_count ? (uint32_t)partition.cells[cell] : 0;
    return own + (cell + 1 < partition.cell_count ? partition.cells[cell + 1] >> 32 : 0);
}

/* A carry from further on comes through only where all 32 bits are set. */
DEVICE uint32_t resolved(const Partition &partition, size_t cell)
{
    size_t source = cell + 1;
    while (with_next_carry(partition, source) == UINT32_MAX)
        source++;
    return (uint32_t)(with_next_carry(partition, cell) +
                      (with_next_carry(partition, source) >> 32));
}

/* A thread for each four bytes, which go straight to pinned host memory. */
DEVICE void gather_bytes(uint32_t *words, uint32_t *size, size_t room, const Partitions &partitions,
                         int width, int height, unsigned blocks)
{
    size_t first = partition_bytes(partitions.of[MODES].progress->position.bits);
    size_t all =
        FRAME_TAG_BYTES + first + partition_bytes(partitions.of[TOKENS].progress->position.bits);
    all = first <= MAX_FIRST_PARTITION && all <= room ? all : 0;
    if (thread_in_grid() == 0)
        *size = (uint32_t)all;
    auto byte_at = [&](size_t at) -> uint32_t {
        if (at < FRAME_TAG_BYTES)
            return frame_tag_byte((int)at, first, width, height);
        bool is_first = at < FRAME_TAG_BYTES + first;
        at -= FRAME_TAG_BYTES + (is_first ? 0 : first);
        return resolved(partitions.of[is_first ? MODES : TOKENS], at / 4) >> (24 - at % 4 * 8) &
               255;
    };
    for (size_t at = 4 * thread_in_grid(); at < all; at += (size_t)4 * blocks * GATHER_THREADS)
        words[at / 4] =
            byte_at(at) | byte_at(at + 1) << 8 | byte_at(at + 2) << 16 | byte_at(at + 3) << 24;
}

} // namespace

/* Only the GPU knows how many bools there are. A photo has under an eighth of the most. */
void code_bools(FvStream *s, const Partitions &partitions)
{
    size_t chunks = FV_DIV_UP(partitions.of[TOKENS].max_chunks, 8);
    auto grid = [](unsigned blocks, unsigned threads) {
        return Grid{dim3(blocks, PARTITIONS), dim3(threads)};
    };
    unsigned blocks = blocks_for(s, chunks, 12);
    launch_shareable<map_chunks, CODER_STATES>(s, grid(blocks, CODER_STATES), partitions, blocks);
    blocks = blocks_for(s, FV_DIV_UP(chunks, GROUP_CHUNKS), 2);
    launch_shareable<map_groups, CODER_STATES>(s, grid(blocks, CODER_STATES), partitions, blocks);
    launch_shareable<chain_groups, WARP>(s, {dim3(1), dim3(PARTITIONS)}, partitions);
    blocks = blocks_for(s, FV_DIV_UP(chunks, CODING_THREADS), 8);
    launch_shareable<code_chunks, CODING_THREADS>(s, grid(blocks, CODING_THREADS), partitions,
                                                  blocks);
}

void gather_frame(FvStream *s, uint8_t *bytes, uint32_t *size, const Partitions &partitions,
                  FvImage shape)
{
    size_t room = fv_vp8_frame_bound(shape);
    unsigned blocks = blocks_for(s, FV_DIV_UP(room / 8, 4 * GATHER_THREADS), 4);
    launch_shareable<gather_bytes, GATHER_THREADS>(s, {dim3(blocks), dim3(GATHER_THREADS)},
                                                   (uint32_t *)bytes, size, room, partitions,
                                                   shape.width, shape.height, blocks);
}

} // namespace vp8
