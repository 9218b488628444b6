/* The driver's parser is not used: strangers' headers are read by code of our own. */
#include "gpu/video/nvdec.cuh"

#include "gpu/runtime/library.cuh"
#include "gpu/video/cuvid.cuh"

#include <stdlib.h>
#include <string.h>

struct Decoder {
    void *handle;
    int width, height; /* that it is set for */
};

static cuvid::Library library;

static bool load()
{
    return load_library("nvcuvid", 1,
                        {{"cuvidGetDecoderCaps", &library.capabilities},
                         {"cuvidCreateDecoder", &library.create},
                         {"cuvidReconfigureDecoder", &library.reconfigure},
                         {"cuvidDecodePicture", &library.decode},
                         {"cuvidGetDecodeStatus", &library.status},
                         {"cuvidMapVideoFrame64", &library.map},
                         {"cuvidUnmapVideoFrame64", &library.unmap},
                         {"cuvidDestroyDecoder", &library.destroy}});
}

template <typename Settings> static Settings settings_for(FvVideoCodec codec)
{
    Settings settings = {};
    settings.codec = codec == FV_VP8 ? cuvid::VP8 : cuvid::HEVC;
    settings.chroma_format = cuvid::CHROMA_420;
    settings.extra_bits = codec == FV_HEVC_10 ? 2 : 0;
    return settings;
}

template <typename Settings> static void set_size(Settings *settings, int width, int height)
{
    settings->width = settings->output_width = width;
    settings->height = settings->output_height = height;
    settings->shown = {0, 0, (int16_t)width, (int16_t)height};
    settings->surface_count = NVDEC_SURFACES;
}

int nvdec_engine_count(FvVideoCodec codec)
{
    static const bool is_loaded = load();
    auto found = settings_for<cuvid::Capabilities>(codec);
    bool has_codec = is_loaded && library.capabilities(&found) == 0 && found.is_supported;
    return has_codec ? FV_MAX(found.engine_count, 1) : 0;
}

Decoder *nvdec_create(FvVideoFormat most)
{
    auto settings = settings_for<cuvid::Creation>(most.codec);
    set_size(&settings, most.width, most.height);
    settings.max_width = most.width;
    settings.max_height = most.height;
    settings.flags = cuvid::ON_VIDEO_ENGINES;
    settings.output_format = settings.extra_bits ? cuvid::P016 : cuvid::NV12;
    settings.output_count = most.codec == FV_VP8 ? NVDEC_SURFACES : 1;
    Decoder *decoder = (Decoder *)malloc(sizeof *decoder);
    if (!decoder || library.create(&decoder->handle, &settings) != 0) {
        free(decoder);
        return nullptr;
    }
    decoder->width = most.width;
    decoder->height = most.height;
    return decoder;
}

void nvdec_destroy(Decoder *decoder)
{
    if (decoder)
        library.destroy(decoder->handle);
    free(decoder);
}

bool nvdec_set_size(Decoder *decoder, int width, int height)
{
    if (width == decoder->width && height == decoder->height)
        return true;
    cuvid::Reconfiguration settings = {};
    set_size(&settings, width, height);
    decoder->width = width;
    decoder->height = height;
    return library.reconfigure(decoder->handle, &settings) == 0;
}

static cuvid::Picture picture_of(int surface, FvBytes bytes, int width, int height)
{
    cuvid::Picture picture = {};
    picture.surface = surface;
    picture.bytes = bytes.data;
    picture.size = (uint32_t)bytes.size;
    picture.is_intra = true;
    picture.macroblocks_across = FV_DIV_UP(width, 16);
    picture.macroblocks_down = FV_DIV_UP(height, 16);
    return picture;
}

bool nvdec_decode_vp8(Decoder *decoder, int surface, FvBytes frame)
{
    const uint8_t *header = frame.data, none = cuvid::NO_FRAME;
    const uint32_t start = 0;
    int width = header[7] << 8 | header[6], height = header[9] << 8 | header[8];
    uint32_t first_size = (header[2] << 16 | header[1] << 8 | header[0]) >> 5;
    cuvid::Picture picture = picture_of(surface, frame, width, height);
    picture.slice_count = 1;
    picture.slice_offsets = &start;
    picture.vp8 = {width, height, first_size, {none, none, none}, (uint8_t)((header[0] & 31) | 32)};
    return library.decode(decoder->handle, &picture) == 0;
}

static cuvid::Hevc hevc_of(const FvHevcParameters *parameters)
{
    /* H.265's table 7-6, for intra blocks of 8 by 8 and larger. */
    static const uint8_t default_scales[64] = {
        16, 16, 16, 16, 16, 16, 16, 16, 16, 16, 17, 16, 17, 16, 17, 18, 17, 18, 18, 17, 18, 21,
        19, 20, 21, 20, 19, 21, 24, 22, 22, 24, 24, 22, 22, 24, 25, 25, 27, 30, 27, 25, 25, 29,
        31, 35, 35, 31, 29, 36, 41, 44, 41, 36, 47, 54, 54, 47, 65, 70, 65, 88, 88, 115};
    enum { FLAT = 16 };
    cuvid::Hevc hevc = {};
    hevc.parameters = *parameters;
    hevc.last_columns[0] = (uint16_t)((parameters->width - 1) >> fv_hevc_log2_ctb_size(parameters));
    hevc.last_rows[0] = (uint16_t)((parameters->height - 1) >> fv_hevc_log2_ctb_size(parameters));
    memset(hevc.references, -1, sizeof hevc.references);
    memset(hevc.small_scales, FLAT, sizeof hevc.small_scales);
    memset(hevc.dc_scales, FLAT, sizeof hevc.dc_scales);
    for (auto &scales : hevc.large_scales) /* heeded only where the parameters say so */
        memcpy(scales, default_scales, sizeof scales);
    return hevc;
}

bool nvdec_decode_hevc(Decoder *decoder, int surface, const FvHevcFrame *frame)
{
    const FvHevcParameters *parameters = &frame->parameters;
    cuvid::Picture picture =
        picture_of(surface, frame->slices, parameters->width, parameters->height);
    picture.slice_count = frame->slice_count;
    picture.slice_offsets = frame->slice_offsets;
    picture.hevc = hevc_of(parameters);
    return library.decode(decoder->handle, &picture) == 0;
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
    return {luma, luma + (size_t)pitch * decoder->height, pitch};
}

void nvdec_unmap(Decoder *decoder, Surface surface)
{
    if (surface.luma)
        library.unmap(decoder->handle, (uintptr_t)surface.luma);
}

bool nvdec_is_intact(Decoder *decoder, int surface)
{
    cuvid::Status found = {};
    return library.status(decoder->handle, surface, &found) == 0 && found.status == cuvid::DECODED;
}
