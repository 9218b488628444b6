/* Stands in for NVDEC with libwebp. Like an engine, it reports no damage, and a frame that it
 * cannot decode leaves the one before. So does one that holds the words GIVE UP. */
#include "gpu/video/nvdec.cuh"

#include <stdlib.h>
#include <string.h>
#include <webp/decode.h>

struct Decoder {
    Extent most;
    uint8_t *planes[NVDEC_SURFACES]; /* in host memory: NV12, and then U and V apart */
    uint8_t *surfaces[NVDEC_SURFACES];

    size_t luma_bytes() const
    {
        return (size_t)most.width * most.height;
    }
};

int nvdec_engine_count()
{
    return 64;
}

Decoder *nvdec_create(Extent most)
{
    Decoder *decoder = new Decoder{most, {}, {}};
    for (int i = 0; i < NVDEC_SURFACES; i++) {
        decoder->planes[i] = (uint8_t *)calloc(2, decoder->luma_bytes());
        cudaMalloc(&decoder->surfaces[i], decoder->luma_bytes() * 3 / 2);
    }
    return decoder;
}

void nvdec_destroy(Decoder *decoder)
{
    for (int i = 0; decoder && i < NVDEC_SURFACES; i++) {
        free(decoder->planes[i]);
        cudaFree(decoder->surfaces[i]);
    }
    delete decoder;
}

bool nvdec_decode(Decoder *decoder, int surface, FvBytes frame, Extent extent)
{
    size_t size = decoder->luma_bytes();
    int pitch = decoder->most.width;
    uint8_t *luma = decoder->planes[surface], *chroma = luma + size;
    uint8_t *u = chroma + size / 2, *v = u + size / 4;
    if (!memmem(frame.data, frame.size, "GIVE UP", 7))
        WebPDecodeYUVInto(frame.data, frame.size, luma, size, pitch, u, size / 4, pitch / 2, v,
                          size / 4, pitch / 2);
    for (size_t i = 0; i < (size_t)pitch * extent.height / 4; i++) {
        chroma[2 * i] = u[i];
        chroma[2 * i + 1] = v[i];
    }
    return extent.width <= decoder->most.width && extent.height <= decoder->most.height;
}

Surface nvdec_map(Decoder *decoder, int surface, cudaStream_t stream)
{
    size_t size = decoder->luma_bytes();
    uint8_t *luma = decoder->surfaces[surface];
    cudaMemcpyAsync(luma, decoder->planes[surface], size * 3 / 2, cudaMemcpyHostToDevice, stream);
    return {luma, luma + size, (size_t)decoder->most.width};
}

void nvdec_unmap(Decoder * /*decoder*/, Surface /*surface*/)
{
}
