/* As much of the interface of the driver's libnvcuvid as stills need. No toolkit has its header. */
#pragma once

#include "gpu/runtime/prelude.cuh"

#include "backend/codec/video_engines.h"

namespace cuvid
{

enum { HEVC = 8, VP8 = 9, CHROMA_420 = 1, NV12 = 0, P016 = 1, ON_VIDEO_ENGINES = 4 };
enum { NO_FRAME = 255, DECODED = 2 };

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

struct Vp8 {
    int width, height;
    uint32_t first_partition_size;
    uint8_t references[3];
    uint8_t tag; /* the frame's first five bits, below whether it updates the segments' data */
};

struct Hevc {
    FvHevcParameters parameters;
    uint8_t tiling[4];
    uint16_t last_columns[21], last_rows[21]; /* of each tile, in blocks */
    uint32_t extensions[15], reference_counts[7];
    int references[16];
    uint32_t unused[42];
    uint8_t small_scales[6][16], large_scales[14][64], dc_scales[8]; /* in the order of the scan */
};

struct Picture {
    int macroblocks_across, macroblocks_down, surface, fields[3];
    uint32_t size;
    const uint8_t *bytes;
    uint32_t slice_count;
    const uint32_t *slice_offsets;
    int is_reference, is_intra;
    uint32_t reserved[30];
    union {
        uint32_t all[1024];
        Vp8 vp8;
        Hevc hevc;
    };
};

struct Status {
    uint32_t status, unused[47];
};

struct Mapping {
    int is_progressive, fields[3];
    uint32_t raw[10];
    cudaStream_t stream;
    uint32_t unused[50];
};

static_assert(sizeof(Capabilities) == 88 && sizeof(Creation) == 176 &&
              sizeof(Reconfiguration) == 128 && sizeof(Picture) == 4280 && sizeof(Mapping) == 264 &&
              sizeof(FvHevcParameters) == 76 && sizeof(Hevc) == 1484);

/* Each gives 0 for success. */
struct Library {
    int (*capabilities)(Capabilities *);
    int (*create)(void **decoder, Creation *);
    int (*reconfigure)(void *decoder, Reconfiguration *);
    int (*decode)(void *decoder, Picture *);
    int (*status)(void *decoder, int surface, Status *);
    int (*map)(void *decoder, int surface, unsigned long long *address, unsigned *pitch, Mapping *);
    int (*unmap)(void *decoder, unsigned long long address);
    int (*destroy)(void *decoder);
};

} // namespace cuvid
