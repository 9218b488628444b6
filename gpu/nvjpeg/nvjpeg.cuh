/* JPEG on the card, by nvJPEG. The library is loaded at run time, and where it or its header is
 * missing, libjpeg does the work instead. */
#pragma once

#include "gpu/stream.cuh"

#include "core/jpeg_stages.h"

#ifdef FOVEA_NVJPEG

void gpu_jpeg_add_stages(FvJpegStages *stages);

/* Sets device->jpeg, or leaves it NULL. The device has its pool already. */
void gpu_jpeg_open(GpuDevice *device);
void gpu_jpeg_close(GpuDevice *device); /* after every ticket and stream has ended */
void gpu_jpeg_close_stream(FvStream *s);

/* Loads nvJPEG's kernels, by sending one picture through it. */
void gpu_jpeg_warm_up(GpuDevice *device);

/* nvJPEG's version and the decoder in use, for people. NULL without the library. */
const char *gpu_jpeg_version(const GpuDevice *device);

#else

static inline void gpu_jpeg_add_stages(FvJpegStages * /*stages*/)
{
}

static inline void gpu_jpeg_open(GpuDevice * /*device*/)
{
}

static inline void gpu_jpeg_close(GpuDevice * /*device*/)
{
}

static inline void gpu_jpeg_close_stream(FvStream * /*s*/)
{
}

static inline void gpu_jpeg_warm_up(GpuDevice * /*device*/)
{
}

static inline const char *gpu_jpeg_version(const GpuDevice * /*device*/)
{
    return nullptr;
}

#endif
