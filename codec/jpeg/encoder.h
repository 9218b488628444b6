/* libjpeg as the writer uses it, for what the device does not encode. */
#pragma once

#include "codec/buffer.h"
#include "core/jpeg_stages.h"

/* Appends a whole file, without metadata, to `file`. `pixels` is gapless and interleaved. */
bool fv_jpeg_encode_on_host(FvBuffer *file, FvImage pixels, FvJpegSettings settings,
                            const FvWatch *watch, FvError *error);
