/* The driver's parser of bitstreams is not used: the few fields that it would give are read here.
 */
#include "gpu/video/nvdec.cuh"

#include "gpu/runtime/library.cuh"
#include "gpu/video/cuvid.cuh"

#include <stdlib.h>

struct Decoder {
    void *handle;
    Extent extent; /* that it is set for */
};

static cuvid::Library library;

static bool load()
{
    return load_library("nvcuvid", 1,
                        {{"cuvidGetDecoderCaps", &library.capabilities},
                         {"cuvidCreateDecoder", &library.create},
                         {"cuvidReconfigureDecoder", &library.reconfigure},
                         {"cuvidDecodePicture", &library.decode},
                         {"cuvidMapVideoFrame64", &library.map},
                         {"cuvidUnmapVideoFrame64", &library.unmap},
                         {"cuvidDestroyDecoder", &library.destroy}});
}

int nvdec_engine_count()
{
    static const bool is_loaded = load();
    cuvid::Capabilities found = {};
    found.codec = cuvid::VP8;
    found.chroma_format = cuvid::CHROMA_420;
    bool has_vp8 = is_loaded && library.capabilities(&found) == 0 && found.is_supported;
    return has_vp8 ? FV_MAX(found.engine_count, 1) : 0;
}

static cuvid::Rectangle all_of(Extent extent)
{
    return {0, 0, (int16_t)extent.width, (int16_t)extent.height};
}

Decoder *nvdec_create(Extent most)
{
    cuvid::Creation settings = {};
    settings.codec = cuvid::VP8;
    settings.chroma_format = cuvid::CHROMA_420;
    settings.flags = cuvid::ON_VIDEO_ENGINES;
    settings.width = settings.max_width = settings.output_width = most.width;
    settings.height = settings.max_height = settings.output_height = most.height;
    settings.shown = all_of(most);
    settings.surface_count = settings.output_count = NVDEC_SURFACES;
    Decoder *decoder = (Decoder *)malloc(sizeof *decoder);
    if (!decoder || library.create(&decoder->handle, &settings) != 0) {
        free(decoder);
        return nullptr;
    }
    decoder->extent = most;
    return decoder;
}

void nvdec_destroy(Decoder *decoder)
{
    if (decoder)
        library.destroy(decoder->handle);
    free(decoder);
}

static bool set_extent(Decoder *decoder, Extent extent)
{
    if (extent.width == decoder->extent.width && extent.height == decoder->extent.height)
        return true;
    cuvid::Reconfiguration settings = {};
    settings.width = settings.output_width = extent.width;
    settings.height = settings.output_height = extent.height;
    settings.shown = all_of(extent);
    settings.surface_count = NVDEC_SURFACES;
    decoder->extent = extent;
    return library.reconfigure(decoder->handle, &settings) == 0;
}

bool nvdec_decode(Decoder *decoder, int surface, FvBytes frame, Extent extent)
{
    const uint8_t *header = frame.data;
    const uint32_t start = 0;
    cuvid::Picture picture = {};
    picture.surface = surface;
    picture.bytes = frame.data;
    picture.size = (uint32_t)frame.size;
    picture.slice_count = picture.is_intra = 1;
    picture.slice_offsets = &start;
    picture.width = header[7] << 8 | header[6];
    picture.height = header[9] << 8 | header[8];
    picture.macroblocks_across = FV_DIV_UP(picture.width, 16);
    picture.macroblocks_down = FV_DIV_UP(picture.height, 16);
    picture.first_partition_size = (header[2] << 16 | header[1] << 8 | header[0]) >> 5;
    for (uint8_t &reference : picture.references)
        reference = cuvid::NO_FRAME;
    picture.tag = (header[0] & 31) | 32;
    return set_extent(decoder, extent) && library.decode(decoder->handle, &picture) == 0;
}

Surface nvdec_map(Decoder *decoder, int surface, cudaStream_t stream)
{
    cuvid::Mapping mapping = {};
    mapping.is_progressive = true;
    mapping.stream = stream;
    unsigned long long address = 0;
    unsigned pitch = 0;
    if (library.map(decoder->handle, surface, &address, &pitch, &mapping) != 0)
        return {};
    const uint8_t *luma = (const uint8_t *)address; // NOLINT(performance-no-int-to-ptr)
    return {luma, luma + (size_t)pitch * decoder->extent.height, pitch};
}

void nvdec_unmap(Decoder *decoder, Surface surface)
{
    if (surface.luma)
        library.unmap(decoder->handle, (uintptr_t)surface.luma);
}
