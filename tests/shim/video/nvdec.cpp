/* Stands in for NVDEC with libwebp and libde265. Like an engine, it reports no damage in VP8, and a
 * frame that it cannot decode leaves the one before. So does one that holds the words GIVE UP, and
 * that is never reported. */
#include "gpu/video/nvdec.cuh"

#include "tests/shim/video/hevc.h"

#include <string.h>
#include <vector>
#include <webp/decode.h>

struct Decoder {
    FvVideoFormat most;
    int height;
    size_t pitch;
    std::vector<uint8_t> luma[NVDEC_SURFACES], chroma[NVDEC_SURFACES];
    bool is_intact[NVDEC_SURFACES];
    uint8_t *mapped[NVDEC_SURFACES];
};

int nvdec_engine_count(FvVideoCodec /*codec*/)
{
    return 64;
}

Decoder *nvdec_create(FvVideoFormat most)
{
    size_t pitch = (size_t)most.width * (most.codec == FV_HEVC_10 ? 2 : 1);
    size_t size = pitch * most.height;
    Decoder *decoder = new Decoder{most, most.height, pitch, {}, {}, {}, {}};
    for (int i = 0; i < NVDEC_SURFACES; i++) {
        decoder->luma[i].resize(size);
        decoder->chroma[i].resize(size / 2);
        cudaMalloc(&decoder->mapped[i], size * 3 / 2);
    }
    return decoder;
}

void nvdec_destroy(Decoder *decoder)
{
    for (int i = 0; decoder && i < NVDEC_SURFACES; i++)
        cudaFree(decoder->mapped[i]);
    delete decoder;
}

bool nvdec_set_size(Decoder *decoder, int width, int height)
{
    decoder->height = height;
    return width <= decoder->most.width && height <= decoder->most.height;
}

static bool gives_up(FvBytes frame)
{
    return memmem(frame.data, frame.size, "GIVE UP", 7) != nullptr;
}

bool nvdec_decode_vp8(Decoder *decoder, int surface, FvBytes frame)
{
    int pitch = (int)decoder->pitch;
    size_t size = decoder->pitch * decoder->height;
    std::vector<uint8_t> u(size / 4), v(size / 4);
    if (gives_up(frame) ||
        !WebPDecodeYUVInto(frame.data, frame.size, decoder->luma[surface].data(), size, pitch,
                           u.data(), u.size(), pitch / 2, v.data(), v.size(), pitch / 2))
        return true;
    for (size_t i = 0; i < u.size(); i++) {
        decoder->chroma[surface][2 * i] = u[i];
        decoder->chroma[surface][2 * i + 1] = v[i];
    }
    return true;
}

bool nvdec_decode_hevc(Decoder *decoder, int surface, const FvHevcFrame *frame)
{
    decoder->is_intact[surface] =
        gives_up(frame->slices) ||
        shim_decode_hevc(decoder->luma[surface].data(), decoder->chroma[surface].data(),
                         decoder->pitch, frame);
    return true;
}

Surface nvdec_map(Decoder *decoder, int surface, cudaStream_t stream)
{
    size_t size = decoder->pitch * decoder->height;
    uint8_t *luma = decoder->mapped[surface], *chroma = luma + size;
    cudaMemcpyAsync(luma, decoder->luma[surface].data(), size, cudaMemcpyHostToDevice, stream);
    cudaMemcpyAsync(chroma, decoder->chroma[surface].data(), size / 2, cudaMemcpyHostToDevice,
                    stream);
    return {luma, chroma, decoder->pitch};
}

void nvdec_unmap(Decoder * /*decoder*/, Surface /*surface*/)
{
}

bool nvdec_is_intact(Decoder *decoder, int surface)
{
    return decoder->is_intact[surface];
}
