/* The table of WebP stages, and the memory that they share. */
#include "gpu/webp/stages.cuh"

namespace vp8
{
namespace
{

constexpr int MAX_MODE_BOOLS = 7 + 16 * 7, MAX_TOKEN_BOOLS = BLOCKS * 16 * 19;

struct Workspace {
    Frame frame;
    Partitions partitions;
    size_t cleared_bytes, bytes;
};

void carve_batch(Partition &partition, Carver &carver, size_t macroblocks, size_t max_bools)
{
    partition.max_chunks = FV_DIV_UP(max_bools, CHUNK_BOOLS);
    size_t groups = FV_DIV_UP(partition.max_chunks, GROUP_CHUNKS);
    partition.offsets = carver.take<uint32_t>(macroblocks);
    partition.bools = carver.take<uint16_t>(partition.max_chunks * CHUNK_BOOLS);
    partition.chunk_maps = carver.take<uint32_t>(partition.max_chunks * CODER_STATES);
    partition.group_maps = carver.take<uint32_t>(groups * CODER_STATES);
    partition.group_starts = carver.take<CoderPosition>(groups);
}

Workspace carve(void *memory, FvImage shape)
{
    Carver carver = {(uintptr_t)memory};
    size_t count = fv_vp8_macroblock_count(shape), bound = fv_vp8_frame_bound(shape);
    Workspace workspace = {};
    Frame &frame = workspace.frame;
    frame.columns = FV_DIV_UP(shape.width, FV_VP8_MACROBLOCK);
    frame.rows = FV_DIV_UP(shape.height, FV_VP8_MACROBLOCK);
    frame.count = (int)count;

    frame.histogram = carver.take<uint32_t>(CLASSES + 1);
    frame.next_row = carver.take<unsigned>();
    frame.edges = carver.take<uint64_t>(count * EDGE_WORDS);
    frame.counts = carver.take<Counts>();
    for (int i = 0; i < PARTITIONS; i++) {
        Partition &partition = workspace.partitions.of[i];
        partition.progress = carver.take<Progress>();
        partition.cell_count = (i == MODES ? FV_MIN(bound, MAX_FIRST_PARTITION) : bound) / 4 + 1;
        partition.cells = carver.take<unsigned long long>(partition.cell_count);
    }
    workspace.cleared_bytes = carver.size;

    frame.sources = carver.take<Source>(count);
    frame.classes = carver.take<uint8_t>(count);
    frame.plan = carver.take<Plan>();
    frame.rates = carver.take<Rates>();
    frame.macroblocks = carver.take<Macroblock>(count);
    frame.probabilities = carver.take<uint8_t>(SLOTS);
    frame.block_offsets = carver.take<uint16_t>(count * WARP);
    size_t batch = FV_MIN(count, BATCH);
    carve_batch(workspace.partitions.of[MODES], carver, count,
                MAX_HEADER_BOOLS + batch * MAX_MODE_BOOLS);
    carve_batch(workspace.partitions.of[TOKENS], carver, count, batch * MAX_TOKEN_BOOLS);
    workspace.bytes = carver.size;
    return workspace;
}

size_t encode_scratch(FvImage shape)
{
    return carve(nullptr, shape).bytes;
}

void encode(FvStream *s, uint8_t *bytes, uint32_t *size, uint8_t *alpha, FvImage src, int quality)
{
    Scratch<uint8_t> memory(s, encode_scratch(src));
    auto [frame, partitions, cleared_bytes, all_bytes] = carve(memory.get(), src);
    gpu_clear(s, memory.get(), cleared_bytes);
    if (alpha)
        copy_alpha(s, alpha, src);
    analyze(s, frame, src, quality);
    decide_modes(s, frame);
    write_header(s, frame, partitions);
    for (int first = 0; first < frame.count && fv_stream_alive(s); first += BATCH) {
        write_bools(s, frame, partitions, first, FV_MIN(first + BATCH, frame.count));
        code_bools(s, partitions);
    }
    gather_frame(s, bytes, size, partitions, src);
}

} // namespace
} // namespace vp8

const FvWebpStages gpu_webp_stages = {vp8::encode, vp8::encode_scratch};
