/* The functions of the table in backend/codec/video_engines.h. */
#pragma once

#include "gpu/video/decoders.cuh"

bool gpu_decode_vp8(FvDevice *device, FvImage rgb, const FvVp8Frames *frames,
                    const FvCancelToken *cancel, FvError *error);
bool gpu_decode_hevc(FvDevice *device, FvImage rgb, const FvHevcTiles *tiles,
                     const FvCancelToken *cancel, FvError *error);

inline constexpr FvVideoEngines gpu_video_engines = {decoder_pool_engines, gpu_decode_vp8,
                                                     gpu_decode_hevc};
