/* Deflated segments, each as a member of one stream for PNG's inflater. */
#include "gpu/png/inflate.cuh"
#include "gpu/tiff/stages.cuh"

namespace tiff
{
namespace
{

__global__ void start_members(png::Runs runs, Batch batch)
{
    if (thread_in_grid() < batch.count)
        runs.runs[thread_in_grid()].body = 8 * (uint32_t)batch.segments[thread_in_grid()].start;
}

__global__ void verify_members(png::Runs runs, png::Stream stream, Batch batch)
{
    uint32_t index = (uint32_t)thread_in_grid();
    if (index >= batch.count)
        return;
    FvTiffSegment segment = batch.segments[index];
    if (!png::is_sound(runs, index, stream, (uint32_t)(segment.start + segment.size)) ||
        runs.members[index].size < batch.needed(index))
        *batch.refused = true;
}

} // namespace

size_t inflate_scratch(const FvTiffBatch *batch)
{
    return png::Inflation::scratch(batch->bytes.size, batch->count,
                                   fv_tiff_segment_bytes(batch->coding));
}

void inflate(FvStream *s, uint8_t *output, Batch batch)
{
    png::Stream stream = {(const uint32_t *)batch.bytes, 8 * batch.size};
    png::Inflation inflation(s, stream, batch.count, batch.room());
    launch(s, start_members, grid_for(batch.count), inflation.runs, batch);
    inflation.run(output);
    launch(s, verify_members, grid_for(batch.count), inflation.runs, stream, batch);
}

} // namespace tiff
