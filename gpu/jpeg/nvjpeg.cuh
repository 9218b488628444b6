/* JPEG encoding by nvJPEG, which is loaded at run time. Where the library or its header is missing
 * the device has no encoder, and libjpeg does the work. */
#pragma once

#include "gpu/runtime/stream.cuh"

#include "backend/codec/jpeg_stages.h"

/* Sets device->jpeg, or leaves it NULL. */
void gpu_jpeg_open(GpuDevice *device);
void gpu_jpeg_close(GpuDevice *device); /* after its streams */
void gpu_jpeg_close_stream(FvStream *s);

/* Loads nvJPEG's kernels, by sending one image through it. */
void gpu_jpeg_warm_up(GpuDevice *device);

/* 1300 for 13.0, or 0 where the device has no encoder. */
int gpu_jpeg_version(const GpuDevice *device);

/* As backend/codec/jpeg_stages.h describes them. A stream gets its own state at its first image.
 */
size_t gpu_jpeg_encode(FvStream *s, FvImage src, FvJpegSettings settings);
void gpu_jpeg_fetch(FvStream *s, uint8_t *file, size_t size);
