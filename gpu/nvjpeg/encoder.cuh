/* Encoding by nvJPEG. Each stream has a state of its own, made at its first picture. */
#pragma once

#include "gpu/nvjpeg/library.cuh"

/* As core/jpeg_stages.h describes them. */
size_t jpeg_encode(FvStream *s, FvImage src, FvJpegSettings settings);
void jpeg_fetch(FvStream *s, uint8_t *file, size_t size);
