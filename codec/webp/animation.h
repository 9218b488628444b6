/* The WebP writer's `add_frame` and `page_bytes`. */
#pragma once

#include "codec/writer.h"

bool fv_webp_add_frame(FvSink *sink, FvPages *pages, const FvNewFrame *frame,
                       const FvCancelToken *cancel, FvError *error);
size_t fv_webp_frame_bytes(const FvSink *sink);
