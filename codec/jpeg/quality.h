/* What `quality` stands for in a JPEG file. */
#pragma once

#include "backend/codec/jpeg_stages.h"

extern const uint8_t fv_jpeg_zigzag[FV_JPEG_BLOCK];

/* Unless it is to be small, the tables are those that libjpeg has for this quality. */
FvJpegSettings fv_jpeg_settings(int quality, int channels, bool is_small);
