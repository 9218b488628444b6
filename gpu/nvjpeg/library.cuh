/* nvJPEG's functions, found at run time, and what one card shares of it. */
#pragma once

#include "gpu/nvjpeg/nvjpeg.cuh"

#include <nvjpeg.h>

#define NVJPEG_FUNCTIONS(X)            \
    X(GetProperty)                     \
    X(CreateEx)                        \
    X(Destroy)                         \
    X(GetHardwareDecoderInfo)          \
    X(JpegStateCreate)                 \
    X(JpegStateDestroy)                \
    X(JpegStreamCreate)                \
    X(JpegStreamDestroy)               \
    X(JpegStreamParse)                 \
    X(JpegStreamParseHeader)           \
    X(DecodeBatchedSupported)          \
    X(DecodeBatchedInitialize)         \
    X(DecodeBatched)                   \
    X(DecoderCreate)                   \
    X(DecoderDestroy)                  \
    X(DecoderStateCreate)              \
    X(DecodeParamsCreate)              \
    X(DecodeParamsDestroy)             \
    X(DecodeParamsSetOutputFormat)     \
    X(BufferPinnedCreate)              \
    X(BufferPinnedDestroy)             \
    X(BufferDeviceCreate)              \
    X(BufferDeviceDestroy)             \
    X(StateAttachPinnedBuffer)         \
    X(StateAttachDeviceBuffer)         \
    X(DecodeJpegHost)                  \
    X(DecodeJpegTransferToDevice)      \
    X(DecodeJpegDevice)                \
    X(EncoderStateCreate)              \
    X(EncoderStateDestroy)             \
    X(EncoderParamsCreate)             \
    X(EncoderParamsDestroy)            \
    X(EncoderParamsSetQuality)         \
    X(EncoderParamsSetSamplingFactors) \
    X(EncodeImage)                     \
    X(EncodeYUV)                       \
    X(EncodeRetrieveBitstream)

struct Nvjpeg {
#define NVJPEG_MEMBER(name) decltype(&nvjpeg##name) name; // NOLINT(bugprone-macro-parentheses)
    NVJPEG_FUNCTIONS(NVJPEG_MEMBER)
#undef NVJPEG_MEMBER
};

/* Filled by the first nvjpeg_load that succeeds, and constant from then on. */
extern Nvjpeg nvjpeg;
bool nvjpeg_load();

struct JpegQueue;

struct GpuJpeg {
    nvjpegHandle_t kernels;  /* encodes, and decodes where there is no hardware */
    nvjpegHandle_t hardware; /* or NULL */
    int engine_count;        /* pictures that the hardware decodes at once */
    JpegQueue *queue;
    char version[32];
};

static inline GpuJpeg *gpu_jpeg(FvDevice *device)
{
    return gpu_device(device)->jpeg;
}

/* nvJPEG's buffers only grow, and lie outside our pool. After a larger picture they are let go. */
constexpr size_t NVJPEG_KEPT_PIXELS = 32 << 20;

/* Remembers the first failure in a chain of calls joined by &&. */
struct NvjpegOutcome {
    nvjpegStatus_t status = NVJPEG_STATUS_SUCCESS;

    bool operator()(nvjpegStatus_t latest)
    {
        if (status == NVJPEG_STATUS_SUCCESS)
            status = latest;
        return status == NVJPEG_STATUS_SUCCESS;
    }
};

/* Waits for the stream, and says whether all went well. Lack of memory fails the job: libjpeg could
 * step in, but then the load would decide a reply's bytes. Any other status is only a refusal. */
bool nvjpeg_finish(FvStream *s, nvjpegStatus_t status);

template <typename Handle> static void nvjpeg_release(nvjpegStatus_t (*destroy)(Handle), Handle it)
{
    if (it)
        destroy(it);
}

/* A gapless, interleaved picture. */
static inline nvjpegImage_t nvjpeg_image(FvImage image)
{
    nvjpegImage_t planes = {};
    planes.channel[0] = (unsigned char *)image.data;
    planes.pitch[0] = (size_t)image.width * image.channels;
    return planes;
}
