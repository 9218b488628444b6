#include "gpu/jpeg/stages.cuh"

#include "gpu/jpeg/nvjpeg.cuh"

static size_t coefficient_count(const FvJpegScan *scan)
{
    return fv_jpeg_block_count(scan) * FV_JPEG_BLOCK;
}

static size_t decode_scratch(const FvJpegScan *scan)
{
    return fv_jpeg_packed_bytes(scan) + coefficient_count(scan) * sizeof(int16_t) +
           jpeg::reading_scratch(*scan) + jpeg::painting_scratch(*scan);
}

static void decode(FvStream *s, FvImage dst, const FvJpegScan *scan, bool *accepted)
{
    Scratch<uint8_t> packed(s, fv_jpeg_packed_bytes(scan));
    Scratch<int16_t> coefficients(s, coefficient_count(scan));
    gpu_upload(s, packed.get(), scan->packed, fv_jpeg_packed_bytes(scan));
    gpu_clear(s, coefficients.get(), coefficient_count(scan) * sizeof(int16_t));

    FvJpegScan on_card = *scan;
    on_card.packed = packed.get();
    *accepted = true;
    jpeg::read_coefficients(s, coefficients.get(), on_card, accepted);
    jpeg::paint(s, dst, coefficients.get(), on_card);
}

static bool has_encoder(FvDevice *device)
{
    return gpu_device(device)->jpeg != nullptr;
}

const FvJpegStages gpu_jpeg_stages = {decode, decode_scratch, has_encoder, gpu_jpeg_encode,
                                      gpu_jpeg_fetch};
