/* TIFF on the GPU: the parts of the table in backend/codec/tiff_stages.h, and what they share. */
#pragma once

#include "gpu/kernels/prefix_sum.cuh"
#include "gpu/runtime/launch.cuh"

#include "backend/codec/tiff_stages.h"

extern const FvTiffStages gpu_tiff_stages;

namespace tiff
{

/* An FvTiffBatch in the GPU's memory. Zeros follow its bytes. */
struct Batch {
    FvTiffCoding coding;
    const uint8_t *bytes;
    uint32_t size;
    const FvTiffSegment *segments;
    uint32_t count;
    bool *refused;

    /* What a segment may yield, and what it must. */
    __host__ __device__ uint32_t room() const
    {
        return (uint32_t)fv_tiff_segment_bytes(coding);
    }

    __device__ uint32_t needed(uint32_t segment) const
    {
        return (uint32_t)fv_tiff_row_bytes(coding) * segments[segment].rows;
    }
};

/* Both give each segment its room in `output`. */
void decode_lzw(FvStream *s, uint8_t *output, Batch batch);
size_t lzw_scratch(const FvTiffBatch *batch);
void inflate(FvStream *s, uint8_t *output, Batch batch);
size_t inflate_scratch(const FvTiffBatch *batch);

} // namespace tiff
