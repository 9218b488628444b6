/* As much of the interface of the driver's libnvcuvid as VP8 needs. No toolkit has its header. */
#pragma once

#include "gpu/runtime/prelude.cuh"

namespace cuvid
{

enum { VP8 = 9, CHROMA_420 = 1, ON_VIDEO_ENGINES = 4, NO_FRAME = 255 };

struct Rectangle {
    int16_t left, top, right, bottom;
};

struct Capabilities {
    uint32_t codec, chroma_format, extra_bits, reserved[3];
    uint8_t is_supported, engine_count;
    uint16_t output_formats;
    uint32_t max_width, max_height, max_macroblocks;
    uint32_t unused[12];
};

/* Zeros ask for NV12, as it is. */
struct Creation {
    unsigned long width, height, surface_count;
    uint32_t codec, chroma_format;
    unsigned long flags, extra_bits, is_intra_only, max_width, max_height, reserved;
    Rectangle shown;
    uint32_t output_format, deinterlacing;
    unsigned long output_width, output_height, output_count;
    unsigned long unused[7];
};

struct Reconfiguration {
    uint32_t width, height, output_width, output_height, surface_count, reserved[12];
    Rectangle shown;
    uint32_t unused[13];
};

struct Picture {
    int macroblocks_across, macroblocks_down, surface, fields[3];
    uint32_t size;
    const uint8_t *bytes;
    uint32_t slice_count;
    const uint32_t *slice_offsets;
    int is_reference, is_intra;
    uint32_t reserved[30];

    int width, height;
    uint32_t first_partition_size;
    uint8_t references[3];
    uint8_t tag; /* the frame's first five bits, below whether it updates the segments' data */
    uint32_t unused[1020];
};

struct Mapping {
    int is_progressive, fields[3];
    uint32_t raw[10];
    cudaStream_t stream;
    uint32_t unused[50];
};

static_assert(sizeof(Capabilities) == 88 && sizeof(Creation) == 176 &&
              sizeof(Reconfiguration) == 128 && sizeof(Picture) == 4280 && sizeof(Mapping) == 264);

/* Each gives 0 for success. */
struct Library {
    int (*capabilities)(Capabilities *);
    int (*create)(void **decoder, Creation *);
    int (*reconfigure)(void *decoder, Reconfiguration *);
    int (*decode)(void *decoder, Picture *);
    int (*map)(void *decoder, int surface, unsigned long long *address, unsigned *pitch, Mapping *);
    int (*unmap)(void *decoder, unsigned long long address);
    int (*destroy)(void *decoder);
};

} // namespace cuvid
