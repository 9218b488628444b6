/* The table in backend/codec/video_engines.h, and a GPU's decoders. */
#pragma once

#include "gpu/runtime/device.cuh"

#include "backend/codec/video_engines.h"

extern const FvVideoEngines gpu_video_engines;

/* It has no decoder, and loads no library, before its first use. NULL without memory. */
DecoderPool *decoder_pool_create();
void decoder_pool_destroy(DecoderPool *pool); /* takes NULL */
