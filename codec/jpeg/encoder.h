/* libjpeg as the writer uses it, for what the device does not encode. */
#pragma once

#include "backend/codec/jpeg_stages.h"
#include "codec/buffer.h"

/* Appends a whole file, without metadata, to `file`. `pixels` is gapless and interleaved. */
bool fv_jpeg_encode_on_host(FvBuffer *file, FvImage pixels, const FvJpegSettings *settings,
                            const FvCancelToken *cancel, FvError *error);

/* What it holds beside the pixels and the file. */
size_t fv_jpeg_encode_scratch(FvImage pixels, const FvJpegSettings *settings);
