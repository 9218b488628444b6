#include "gpu/jpeg/stages.cuh"

#include "gpu/jpeg/encoder.cuh"
#include "gpu/jpeg/progressive.cuh"

static size_t coefficient_count(const FvJpegScan *scan)
{
    return fv_jpeg_block_count(scan) * FV_JPEG_BLOCK;
}

static size_t decode_scratch(const FvJpegScan *scan)
{
    return fv_jpeg_packed_bytes(scan) + coefficient_count(scan) * sizeof(int16_t) +
           jpeg::entropy_decode_scratch(*scan) + jpeg::reconstruct_scratch(*scan);
}

static void decode(FvStream *s, FvImage dst, const FvJpegScan *scan, bool *accepted)
{
    Scratch<uint8_t> packed(s, fv_jpeg_packed_bytes(scan));
    Scratch<int16_t> coefficients(s, coefficient_count(scan));
    gpu_upload(s, packed.get(), scan->packed, fv_jpeg_packed_bytes(scan));

    FvJpegScan on_gpu = *scan;
    on_gpu.packed = packed.get();
    *accepted = true;
    jpeg::entropy_decode(s, coefficients.get(), on_gpu, accepted);
    jpeg::reconstruct(s, dst, coefficients.get(), on_gpu);
}

const FvJpegStages gpu_jpeg_stages = {
    decode,       decode_scratch,      jpeg::decode_progressive, jpeg::progressive_scratch,
    jpeg::encode, jpeg::encode_scratch};
