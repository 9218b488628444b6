#pragma once

#include "backend/codec/video_engines.h"

/* Decodes into NV12 or P016 with libde265, from nothing but what NVDEC is given. False for a frame
 * that it complains of. */
bool shim_decode_hevc(uint8_t *luma, uint8_t *chroma, size_t pitch, const FvHevcFrame *frame);
